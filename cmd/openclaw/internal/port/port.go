// Package port carries the manifest of a plugin for the TypeScript OpenClaw over to ours,
// and says what it had to leave behind. Start at [Read].
package port

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/openclaw-go/openclaw/schema"
	"github.com/openclaw-go/openclaw/schema/diag"
	"github.com/openclaw-go/openclaw/schema/jsoncheck"
)

// FileName is what a TypeScript plugin calls its manifest.
const FileName = "openclaw.plugin.json"

// Result is a ported manifest. Its texts may quote the original, so print them through [diag.Line].
type Result struct {
	Manifest *schema.Manifest
	// Dropped lists, dotted and sorted, every field that was not carried over.
	Dropped []string
	// Notes says what was changed or made up.
	Notes []string
	// OutOfScope is set when no entry was left, and says why.
	OutOfScope string
}

type object = map[string]any

// Read ports a manifest file, or the one in a folder. What is wrong with its content comes as a [diag.List].
func Read(path string) (*Result, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		path = filepath.Join(path, FileName)
	}
	tree, err := readJSON5(path)
	if err != nil {
		return nil, err
	}
	p := &porter{original: original{tree: tree, taken: map[string]bool{}}, file: path}
	manifest := p.identity()
	p.config(manifest)
	manifest["tools"], manifest["channels"] = p.tools(), p.channels()
	if len(p.faults) > 0 {
		return nil, p.faults
	}
	if p.Manifest, err = p.validate(manifest); err != nil {
		return nil, err
	}
	p.Dropped = p.rest(tree, nil)
	if len(p.Manifest.Tools)+len(p.Manifest.Channels) == 0 {
		p.OutOfScope = outOfScope(tree)
	}
	return &p.Result, nil
}

type porter struct {
	Result
	original
	file   string
	faults diag.List
}

func (p *porter) note(format string, args ...any) {
	p.Notes = append(p.Notes, fmt.Sprintf(format, args...))
}

func (p *porter) fail(message, fix string) {
	p.faults = append(p.faults, diag.Diagnostic{Position: diag.Position{File: p.file}, Rule: "port", Message: message, Fix: fix})
}

func (p *porter) identity() object {
	if version, _ := p.tree["apiVersion"].(string); strings.HasPrefix(version, "openclaw.plugin/") {
		p.fail("this manifest is in our format already", "check it with: "+diag.Command("validate", p.file))
	}
	written := p.text("id")
	id := strings.Trim(respell(strings.ToLower(written), "", '-'), "-")
	if id == "" {
		p.fail("id must be a string with letters or digits in it", "is this a plugin's "+FileName+"?")
	} else if id != written {
		p.note("the id %q became %q: an id has lower-case letters, digits and hyphens", written, id)
	}
	version := "0.1.0"
	if text, _ := p.tree["version"].(string); text == "" {
		p.note("the original has no version, so this is %s", version)
	} else if parsed, err := semver.NewVersion(strings.TrimSpace(text)); err != nil {
		p.note("the version %q is not semver, so this is %s", text, version)
	} else if version = parsed.String(); p.text("version") != version {
		p.note("the version %q became %s", text, version)
	}
	name, description := cmp.Or(p.text("name"), id), p.text("description")
	if description == "" {
		description = name + ", ported from a TypeScript plugin."
		p.note("the original has no description: write one")
	}
	manifest := object{"apiVersion": schema.APIVersion, "id": id, "name": name, "version": version, "description": description}
	if license := p.text("license"); license != "" {
		manifest["license"] = license
	}
	return manifest
}

// respell replaces what is not an ASCII letter, a digit or one of also.
func respell(name, also string, with rune) string {
	return strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || strings.ContainsRune(also, r) {
			return r
		}
		return with
	}, name)
}

func (p *porter) config(manifest object) {
	if config, found := p.tree["configSchema"]; found && config != nil {
		p.take("configSchema")
		manifest["configSchema"] = config
		text := string(jsoncheck.Encode(config))
		if strings.Contains(text, `"format":"`) {
			p.note("every format in the config's schema is checked here; the TypeScript OpenClaw ignores most")
		}
		if strings.Contains(text, `"nullable":true`) {
			p.note(`nullable is not JSON Schema, and is ignored here: add "null" to the type`)
		}
	}
	manifest["secrets"] = p.secrets()
}

// entries ports the list of names at path. entry gets each name as the original has it.
func (p *porter) entries(kind string, path []string, entry func(name string) object) object {
	entries, from := object{}, map[string]string{}
	value, _ := jsoncheck.Lookup(p.tree, path...)
	names, isList := value.([]any)
	if !isList && value != nil {
		p.fail(strings.Join(path, ".")+" must be a list of names", "")
	}
	p.take(path...)
	for i, item := range names {
		written, _ := item.(string)
		name := respell(strings.TrimSpace(written), "_-", '_')
		switch other, taken := from[name]; {
		case name == "":
			p.fail(fmt.Sprintf("%s.%d must be a name", strings.Join(path, "."), i), "")
		case taken && other != written:
			p.fail(fmt.Sprintf("the %ss %q and %q would both be named %q", kind, other, written, name), "rename one")
		case !taken && name != written:
			p.note("the %s %q became %q: a name has letters, digits, _ and -", kind, written, name)
		}
		entries[name], from[name] = entry(written), written
	}
	return entries
}

func (p *porter) tools() object {
	path := []string{"contracts", "tools"}
	// Some authors list the names at the top instead.
	if _, found := jsoncheck.Lookup(p.tree, path...); !found && isNameList(p.tree["tools"]) {
		path = path[1:]
	}
	tools := p.entries("tool", path, func(name string) object {
		optional, _ := jsoncheck.Lookup(p.tree, "toolMetadata", name, "optional")
		if _, isBool := optional.(bool); isBool {
			p.take("toolMetadata", name, "optional")
		}
		// There, an optional tool is off until the operator enables it.
		return object{"description": "The " + name + " tool.", "optional": optional == true, "enabledByDefault": optional != true}
	})
	if len(tools) > 0 {
		p.note("the original keeps each tool's description and input schema in its code: write them in the manifest")
	}
	return tools
}

func isNameList(value any) bool {
	items, isList := value.([]any)
	return isList && !slices.ContainsFunc(items, func(item any) bool {
		name, _ := item.(string)
		return name == ""
	})
}

func (p *porter) channels() object {
	return p.entries("channel", []string{"channels"}, func(name string) object {
		if label := p.text("channelConfigs", name, "label"); label != "" {
			return object{"label": label}
		}
		return object{}
	})
}

// validate leaves out the secrets that name nothing in the config. Any other fault is the author's to mend.
func (p *porter) validate(manifest object) (*schema.Manifest, error) {
	parsed, err := schema.Parse(jsoncheck.Encode(manifest))
	findings, _ := errors.AsType[diag.List](err)
	if len(findings) == 0 {
		return parsed, err
	}
	secrets, _ := manifest["secrets"].([]any)
	for _, finding := range findings {
		var i int
		if _, err := fmt.Sscanf(finding.Message, "secrets.%d:", &i); err == nil {
			_, reason, _ := strings.Cut(finding.Message, ": ")
			p.note("the secret %q was left out: %s", secrets[i], reason)
			secrets[i] = nil
			continue
		}
		finding.Position = diag.Position{File: p.file} // the line was one of our making
		p.faults = append(p.faults, finding)
	}
	if len(p.faults) > 0 {
		return nil, p.faults
	}
	manifest["secrets"] = slices.DeleteFunc(secrets, func(secret any) bool { return secret == nil })
	return p.validate(manifest)
}

func outOfScope(tree object) string {
	var kinds []string
	for _, kind := range []struct{ key, name string }{
		{"providers", "model providers"}, {"cliBackends", "CLI backends"}, {"cliCommands", "CLI commands"},
		{"commandAliases", "chat commands"}, {"skills", "skills"}, {"secretProviderIntegrations", "secret providers"},
	} {
		if tree[kind.key] != nil {
			kinds = append(kinds, kind.name)
		}
	}
	jsoncheck.Select(tree, []string{"contracts", "*"}, func(path []string, _ any) {
		if path[1] != "tools" {
			kinds = append(kinds, path[1])
		}
	})
	if len(kinds) == 0 {
		return "the original declares no tools or channels. If its code registers any, or hooks, routes or services, " +
			"declare them in the manifest; any other kind of plugin is out of scope"
	}
	return "this plugin offers " + strings.Join(kinds, ", ") +
		", which are out of scope. A plugin here offers tools, channels, hooks, routes and services"
}
