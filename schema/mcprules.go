package schema

import (
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"golang.org/x/mod/module"
)

// checkServer checks the mcp block against the rest of the manifest.
func (r *rules) checkServer(path []string, server map[string]any) {
	for _, kind := range []string{"channels", "hooks", "routes", "services"} {
		each(r, kind+".*", func(path []string, _ map[string]any) {
			r.add(path, "mcp-tools-only", "an MCP server offers only tools", "remove this, or write the plugin with the SDK")
		})
	}
	native := server["runtime"] == string(RuntimeNative)
	r.checkEntry(append(slices.Clip(path), "entry"), server, native)
	var m Manifest
	each(r, "secrets.*", func(_ []string, secret string) { m.Secrets = append(m.Secrets, secret) })
	checkArgument := func(path []string, word string) {
		for _, setting := range r.checkPlaceholders(path, word) {
			if native && m.HoldsSecret(setting) {
				r.add(path, "secret-argument", fmt.Sprintf("%s is a secret, and every user can read a process's arguments", setting),
					"pass it in mcp.env")
			}
		}
	}
	each(r, "mcp.args.*", checkArgument)
	each(r, "mcp.args.*.*", checkArgument)
	each(r, "mcp.env.*", func(path []string, value string) { r.checkPlaceholders(path, value) })
}

func (r *rules) checkEntry(path []string, server map[string]any, native bool) {
	entry, given := server["entry"].(string)
	inside := strings.TrimPrefix(entry, "./")
	switch {
	case native && entry == ".":
		delete(server, "entry") // the default stays out of the canonical form
	case native && given && (module.CheckImportPath(inside) != nil || strings.Contains(entry, "...")):
		r.add(path, "invalid-value", fmt.Sprintf("%.100q is not a Go package", entry), `write one such as "./cmd/server"`)
	case server["runtime"] != string(RuntimeNode):
	case !given:
		r.add(path, "missing-key", "a Node server needs the path of its script", `write one such as "index.js"`)
	case !fs.ValidPath(inside) || inside == "." || strings.ContainsAny(entry, "\\:\x00"):
		r.add(path, "invalid-value", fmt.Sprintf("%.100q is not a path inside the plugin's folder", entry),
			"write a relative path with / and no ..")
	}
}

// checkPlaceholders returns the settings that the text refers to.
func (r *rules) checkPlaceholders(path []string, value string) (settings []ConfigPath) {
	found, err := placeholdersIn(value)
	if err != nil {
		r.add(path, "invalid-value", err.Error(),
			"write ${config.KEY}, ${workspace} or ${stateDir}, or $${ for the characters themselves")
	}
	for _, p := range found {
		if access, _ := text(r.tree, "permissions", "workspace"); p.name == workspacePlaceholder && access == string(AccessNone) {
			r.add(path, "missing-permission", "the server is given the workspace, but may not open it",
				`set permissions.workspace to "read" or "write"`)
		}
		if p.setting != nil {
			r.checkConfigKey(path, p.setting)
			settings = append(settings, p.setting)
		}
	}
	return settings
}
