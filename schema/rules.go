package schema

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/openclaw-go/openclaw/schema/diag"
	"github.com/openclaw-go/openclaw/schema/jsoncheck"
)

// rules checks what the format's schema cannot say. It reads the tree, not a Manifest, and passes over
// what has the wrong type, so that its faults come in the same run as those against the format.
type rules struct {
	tree   any
	faults []fault
	// config is the compiled configSchema; nil if there is none, or it is broken.
	config   *jsoncheck.Schema
	declared map[string][]string
}

func (r *rules) checkAll() {
	r.declared = map[string][]string{}
	each(r, "configSchema", func(path []string, schema map[string]any) { r.config = r.checkSchema(path, schema) })
	each(r, "tools.*", r.checkTool)
	each(r, "hooks.*.timeout", r.checkTimeout)
	each(r, "secrets.*", r.checkSecret)
	each(r, "permissions.network.*", r.checkNetworkGrant)
	each(r, "permissions.files.*.path", r.checkFileGrant)
	each(r, "mcp", r.checkServer)
	r.checkRoutes()
}

// each visits the values of type T at a dotted path.
func each[T any](r *rules, dotted string, visit func(path []string, value T)) {
	jsoncheck.Select(r.tree, strings.Split(dotted, "."), func(path []string, value any) {
		if typed, ok := value.(T); ok {
			visit(path, typed)
		}
	})
}

func (r *rules) add(path []string, rule, message, fix string) {
	// One fault for a value is enough.
	if len(r.faults) > 1000 || !slices.ContainsFunc(r.faults, func(f fault) bool { return slices.Equal(f.Path, path) }) {
		r.faults = append(r.faults, fault{jsoncheck.Problem{Path: path, Message: message, Fix: fix}, rule})
	}
}

func (r *rules) checkSchema(path []string, schema map[string]any) *jsoncheck.Schema {
	compiled, err := jsoncheck.CompileTree(schema)
	problems, _ := errors.AsType[jsoncheck.Problems](err)
	// An MCP server's schemas are not the author's to mend, and their defaults are never applied.
	if _, captured := jsoncheck.Lookup(r.tree, "mcp"); err == nil && (!captured || path[0] != "tools") {
		problems = append(compiled.BadDefaults(), compiled.Slips()...)
	}
	for _, p := range problems {
		r.add(slices.Concat(path, p.Path), "invalid-schema", p.Message, p.Fix)
	}
	return compiled
}

func (r *rules) checkTimeout(path []string, timeout string) {
	if duration, err := time.ParseDuration(timeout); err != nil || duration <= 0 {
		r.add(path, "invalid-value", "must be a duration above zero", `write one such as "5s"`)
	}
}

func (r *rules) checkSecret(path []string, secret string) {
	key, err := parseConfigPath(secret)
	if err != nil {
		r.add(path, "invalid-value", err.Error(), "")
		return
	}
	r.checkConfigKey(path, key)
}

func (r *rules) checkNetworkGrant(path []string, text string) {
	grant, err := ParseNetworkGrant(text)
	if err != nil {
		r.add(path, "invalid-grant", fmt.Sprintf("%.100q is not a network grant", text), err.Error())
	} else if grant.Config != nil {
		r.checkConfigKey(path, grant.Config)
	}
}

func (r *rules) checkFileGrant(path []string, text string) {
	key, err := ParseFileGrant(text)
	if err != nil {
		r.add(path, "invalid-grant", fmt.Sprintf("%.100q is not a file grant", text), err.Error())
		return
	}
	r.checkConfigKey(path, key)
	// An empty default, such as that of a list of folders, names no path.
	if r.config != nil && slices.ContainsFunc(r.config.Defaults(key), holdsText) {
		r.add(path, "file-default", fmt.Sprintf("%s has a default, but only the operator chooses paths", key), "remove the default from the config's schema")
	}
}

func holdsText(value any) (found bool) {
	if text, ok := value.(string); ok {
		return text != ""
	}
	jsoncheck.Select(value, []string{"*"}, func(_ []string, inner any) { found = found || holdsText(inner) })
	return found
}

// checkConfigKey refuses a key that the config cannot have. In an open schema it still refuses
// what looks like a misspelling, which would leave a secret unprotected.
func (r *rules) checkConfigKey(path []string, key ConfigPath) {
	if r.config == nil {
		return
	}
	for i, step := range key {
		declared := r.declaredKeys(key[:i])
		if !r.config.Allows(key[:i+1]) {
			r.add(path, "unknown-config-key", fmt.Sprintf("the config's schema has no key %s", key[:i+1]), diag.Suggest(step, declared))
			return
		}
		if step == "*" || slices.Contains(declared, step) {
			continue
		}
		if meant, near := diag.Nearest(step, declared); near {
			r.add(path, "unknown-config-key", fmt.Sprintf("the config's schema does not declare %s", key[:i+1]), fmt.Sprintf("did you mean %q? If not, declare it", meant))
			return
		}
	}
}

// declaredKeys lists the properties at a config path, or none if they are too many to search for a misspelling.
func (r *rules) declaredKeys(path ConfigPath) []string {
	keys, known := r.declared[path.String()]
	if !known {
		if keys = r.config.Keys(path); len(keys) > 500 {
			keys = nil
		}
		r.declared[path.String()] = keys
	}
	return keys
}

// checkRoutes asks the router that will serve them.
func (r *rules) checkRoutes() {
	type named struct{ name, pattern string }
	var accepted []named
	var mux http.ServeMux
	each(r, "routes.*.path", func(path []string, routePath string) {
		method, _ := text(r.tree, "routes", path[1], "method")
		if !strings.HasPrefix(routePath, "/") || strings.ContainsAny(method, " \t/") {
			return // the format has refused it
		}
		// Only with a method does ServeMux refuse a path such as /a/../b, which no request can match.
		if reason := register(new(http.ServeMux), "GET "+routePath); reason != "" {
			r.add(path, "invalid-route", "is not a path pattern: "+reason[strings.LastIndex(reason, ": ")+2:], "")
			return
		}
		pattern := Route{Method: method, Path: routePath}.Pattern()
		if register(&mux, pattern) == "" {
			accepted = append(accepted, named{path[1], pattern})
			return
		}
		for _, other := range accepted {
			if pair := new(http.ServeMux); register(pair, pattern) == "" && register(pair, other.pattern) != "" {
				r.add(path, "route-conflict", fmt.Sprintf("%q and route %s (%q) match the same request, and neither is more specific", pattern, other.name, other.pattern), "change a path or a method")
				return
			}
		}
	})
}

func register(mux *http.ServeMux, pattern string) (refusal string) {
	defer func() {
		if reason := recover(); reason != nil {
			refusal = fmt.Sprint(reason)
		}
	}()
	mux.Handle(pattern, http.NotFoundHandler())
	return ""
}
