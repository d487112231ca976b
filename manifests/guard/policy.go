package main

import (
	"bytes"
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/openclaw-go/openclaw/sdk"
)

// rule is one item of the config's deny. It matches a call if all that it states holds.
// Nothing in it heeds case: what a tool takes for the same must not slip past as different.
type rule struct {
	Tool, Agent, Caller, Argument, Pattern, Reason string

	key     string
	path    []string
	pattern *regexp.Regexp
	// broken is why Pattern does not compile. The rule then matches every call of its tools.
	broken error
}

type policy []rule

func newPolicy(rules []rule) policy {
	for i := range rules {
		r := &rules[i]
		r.key = "deny." + strconv.Itoa(i)
		if r.Argument != "" {
			r.path = strings.Split(r.Argument, ".")
		}
		// First as written, so that an error quotes the operator's own text.
		if _, r.broken = regexp.Compile(r.Pattern); r.broken == nil && r.Pattern != "" {
			r.pattern, r.broken = regexp.Compile("(?is)" + r.Pattern)
		}
	}
	return rules
}

// firstMatch returns the rule that denies call, or nil.
func (p policy) firstMatch(call sdk.ToolCall) (*rule, error) {
	for i := range p {
		if matched, err := p[i].matches(call); err != nil {
			return nil, err
		} else if matched {
			return &p[i], nil
		}
	}
	return nil, nil
}

func (r *rule) explain() string {
	switch {
	case r.broken != nil:
		return fmt.Sprintf("the rule %s denies every call of %s until its pattern is fixed in the guard's config: %v", r.key, r.Tool, r.broken)
	case r.Reason != "":
		return r.Reason
	default:
		return "denied by the rule " + r.key
	}
}

func (r *rule) matches(call sdk.ToolCall) (bool, error) {
	for _, stated := range [...]struct{ pattern, name string }{{r.Tool, call.Tool}, {r.Agent, call.AgentID}, {r.Caller, call.Caller}} {
		if covered, err := path.Match(strings.ToLower(cmp.Or(stated.pattern, "*")), strings.ToLower(stated.name)); !covered {
			return false, err
		}
	}
	if r.broken != nil || r.path == nil && r.pattern == nil {
		return true, nil
	}
	// Token by token, since a tree of the largest arguments would not fit in memory.
	args := jsontext.NewDecoder(bytes.NewBuffer(call.Args), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	return r.search(args, nil, r.path == nil)
}

// search reads the next value, which lies under keys. inside says whether that is within the rule's argument.
func (r *rule) search(args *jsontext.Decoder, keys []string, inside bool) (bool, error) {
	if inside && r.pattern == nil {
		return true, nil
	}
	token, err := args.ReadToken()
	if err != nil {
		return false, err
	}
	opening := token.Kind()
	if opening != '{' && opening != '[' {
		return inside && r.matchesScalar(token), nil
	}
	for args.PeekKind() != '}' && args.PeekKind() != ']' {
		itemKeys, itemInside := keys, inside
		if opening == '{' {
			key, err := args.ReadToken()
			// Within an argument, keys are the caller's data as much as values are.
			if err != nil || inside && len(keys) > 0 && r.matchesScalar(key) {
				return err == nil, err
			}
			for part := range strings.SplitSeq(key.String(), ".") {
				itemKeys = append(itemKeys, part)
				itemInside = itemInside || r.names(itemKeys)
			}
		}
		if found, err := r.search(args, itemKeys, itemInside); found || err != nil {
			return found, err
		}
	}
	_, err = args.ReadToken()
	return false, err
}

// names reports whether keys end in the rule's argument.
func (r *rule) names(keys []string) bool {
	return len(keys) >= len(r.path) && slices.EqualFunc(keys[len(keys)-len(r.path):], r.path, strings.EqualFold)
}

func (r *rule) matchesScalar(token jsontext.Token) bool {
	text := token.String()
	if matched := r.pattern.MatchString(text); matched || token.Kind() != '0' {
		return matched
	}
	// 1e3 and 1000.0 are 1000 to the tool.
	number, _ := strconv.ParseFloat(text, 64)
	plain := strconv.FormatFloat(number, 'f', -1, 64)
	return plain != text && r.pattern.MatchString(plain)
}
