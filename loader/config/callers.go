package config

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/openclaw-go/openclaw/schema/diag"
)

// DefaultAgent is the agent of a request that names none: main if the caller has it, else its first, else "".
func (c Caller) DefaultAgent() string {
	if slices.Contains(c.Agents, MainAgent) {
		return MainAgent
	}
	if len(c.Agents) == 0 {
		return ""
	}
	return c.Agents[0]
}

// BearerToken expands the token at path into what a client can send.
func (t Template) BearerToken(c *Config, path ...string) (string, error) {
	token, err := t.ExpandAt(c, path...)
	if err != nil {
		return "", err
	}
	// HTTP drops the space around a header's value, so no caller could send it.
	if token = strings.TrimSpace(token); token == "" || strings.ContainsAny(token, "\r\n") {
		return "", fmt.Errorf("%s must be one line, and not empty", FormatKey(path))
	}
	return token, nil
}

// CallerTokens gives the names of the callers that have each token; "" stands for the operator, whose token is given.
// The error tells of each token that cannot be read, which is left out, and each that has several names.
func (c *Config) CallerTokens(operator string) (map[string][]string, error) {
	names := map[string][]string{operator: {""}}
	var findings diag.List
	for _, name := range slices.Sorted(maps.Keys(c.Gateway.Callers)) {
		path := []string{"gateway", "callers", name, "token"}
		token, err := c.Gateway.Callers[name].Token.BearerToken(c, path...)
		if err == nil {
			if others := names[token]; others != nil {
				err = fmt.Errorf("%s is also the token of %s; give each its own", FormatKey(path), cmp.Or(others[0], "the operator"))
			}
			names[token] = append(names[token], name)
		}
		if err != nil {
			findings = append(findings, diag.Diagnostic{Position: c.Position(path...), Rule: "caller-token", Message: err.Error()})
		}
	}
	return names, findings.Err()
}
