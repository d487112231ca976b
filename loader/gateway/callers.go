package gateway

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"

	"github.com/openclaw-go/openclaw/loader/config"
	"github.com/openclaw-go/openclaw/schema"
)

// caller is the holder of one token: the operator, who has every right, or a name under gateway.callers.
// The methods that tell of a right take nil for a request without a valid token.
type caller struct {
	// name is empty for the operator.
	name   string
	rights config.Caller
	// admitted ends at the reload that takes away the caller's token, or one of its agents or routes.
	admitted context.Context
	revoke   context.CancelFunc
}

// newCaller returns a caller that goes on from previous, who had the same token before a reload, if it loses nothing.
func newCaller(name string, rights config.Caller, previous *caller) *caller {
	c := &caller{name: name, rights: rights}
	if previous != nil && c.keepsAllOf(previous) {
		c.admitted, c.revoke = previous.admitted, previous.revoke
	} else {
		c.admitted, c.revoke = context.WithCancel(context.Background())
	}
	return c
}

func (c *caller) keepsAllOf(previous *caller) bool {
	loses := func(now, before []string) bool {
		return slices.ContainsFunc(before, func(item string) bool { return !slices.Contains(now, item) })
	}
	return c != nil && c.name == previous.name &&
		!loses(c.rights.Agents, previous.rights.Agents) && !loses(c.rights.Routes, previous.rights.Routes)
}

func (c *caller) isOperator() bool { return c != nil && c.name == "" }

// mayUseTools says only that the caller has some agent. The host checks the one that a request names.
func (c *caller) mayUseTools() bool { return c.isOperator() || c != nil && len(c.rights.Agents) > 0 }

func (c *caller) mayMonitor() bool { return c.isOperator() || c != nil && c.rights.Metrics }

func (c *caller) mayReach(route *url.URL) bool {
	// A route is chosen by the path as it was sent, and a plugin may read it decoded, so both must match.
	return c.isOperator() || c != nil && slices.ContainsFunc(c.rights.Routes, func(pattern string) bool {
		pattern = "/plugins/" + pattern
		return schema.MatchName(pattern, route.Path) && (route.RawPath == "" || schema.MatchName(pattern, route.RawPath))
	})
}

// refuse answers a request for what the caller was not given. key is the right that it lacks.
func (c *caller) refuse(w http.ResponseWriter, r *http.Request, key string) {
	if c == nil {
		refuseUnauthorized(w, r)
		return
	}
	refuse(w, r, http.StatusForbidden, forbidden, fmt.Sprintf("gateway.callers.%s.%s does not allow this", c.name, key))
}

// whileAdmitted makes a request that may stay open end when its caller is removed.
func (c *caller) whileAdmitted(r *http.Request) (_ *http.Request, done func()) {
	if c == nil || c.isOperator() {
		return r, func() {}
	}
	ctx, cancel := context.WithCancel(r.Context())
	stop := context.AfterFunc(c.admitted, cancel)
	return r.WithContext(ctx), func() { stop(); cancel() }
}
