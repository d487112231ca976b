package config

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/openclaw-go/openclaw/loader/internal/configfile"
	"github.com/openclaw-go/openclaw/loader/internal/yamlnode"
	"github.com/openclaw-go/openclaw/schema"
	"github.com/openclaw-go/openclaw/schema/diag"
	"github.com/openclaw-go/openclaw/schema/jsoncheck"
)

// Set saves a value that was typed on a command line, reading the text as the setting's type. For a plugin's
// setting, m is its manifest if it is installed. A wrong value is refused, whatever else is wrong with the config.
func (c *Config) Set(ctx context.Context, path []string, text string, m *schema.Manifest) error {
	value, err := parseSetting(path, text, m)
	if err != nil {
		return err
	}
	return c.change(ctx, func(e *configfile.Editor) error {
		before := c.findingsIn(e.Bytes(), path, m)
		if value, ok := value.(int); ok && FormatKey(path) == "version" && value > configfile.FormatVersion {
			return fmt.Errorf("version is the config's format, and this openclaw writes %d", configfile.FormatVersion)
		}
		if err := startLists(e, path, m); err != nil {
			return err
		}
		if err := e.Set(path, value); err != nil {
			return err
		}
		return caused(before, c.findingsIn(e.Bytes(), path, m), path)
	})
}

// caused gives the findings that a new value at path is to blame for.
func caused(before, after diag.List, path []string) error {
	return slices.DeleteFunc(after, func(d diag.Diagnostic) bool {
		return !strings.HasPrefix(d.Message, FormatKey(path)) && slices.Contains(before, d)
	}).Err()
}

// startLists writes the lists that path indexes and that are not there yet, lest an index become a mapping's key.
func startLists(e *configfile.Editor, path []string, m *schema.Manifest) error {
	for i := 1; i < len(path); i++ {
		if path[i] != "0" || !yamlnode.IsNull(yamlnode.Child(e.Root(), path[:i]...)) {
			continue
		}
		kind, _ := KindOf(path[:i])
		isList := kind == TextList || kind == SectionList
		if _, inner, ok := PluginPath(path[:i]); ok && m != nil {
			checker, err := jsoncheck.Compile(m.ConfigSchema)
			isList = err == nil && slices.Contains(checker.Types(inner), "array")
		}
		if isList {
			if err := e.Set(path[:i], []string{}); err != nil {
				return err
			}
		}
	}
	return nil
}

// Unset removes a key, known or not, and reports whether it was there.
func (c *Config) Unset(ctx context.Context, path []string) (removed bool, err error) {
	err = c.change(ctx, func(e *configfile.Editor) (err error) {
		removed, err = e.Unset(path...)
		return err
	})
	return removed, err
}

// change is [configfile.Edit] that then deletes the files of [Config.SetSecret] which no config refers to any more.
func (c *Config) change(ctx context.Context, edit func(*configfile.Editor) error) error {
	var before, after []string
	err := configfile.Edit(ctx, c.File, c.LockFile, func(e *configfile.Editor) error {
		before = (&Config{Paths: c.Paths, root: e.Root()}).SecretFiles()
		err := edit(e)
		after = (&Config{Paths: c.Paths, root: e.Root()}).SecretFiles()
		return err
	})
	for _, file := range before {
		if err == nil && c.madeSecretFile(file) && !slices.Contains(after, file) && !c.othersMayUse(file) {
			_ = os.Remove(file) // it may be gone already
		}
	}
	return err
}

// findingsIn lists, without positions, what is wrong with the values in a version of the config that path is
// being set in. It leaves out what is only absent so far: another key, a variable or a file.
func (c *Config) findingsIn(data []byte, path []string, m *schema.Manifest) diag.List {
	draft, err := Parse(c.File, data)
	findings, _ := errors.AsType[diag.List](err)
	if draft != nil {
		draft.lender = c
		findings = append(findings, draft.Problems()...)
		if id, _, ok := PluginPath(path); ok && m != nil && len(draft.Plugins[id].Problems) == 0 {
			_, err := draft.PluginConfig(id, m)
			own, _ := errors.AsType[diag.List](err)
			findings = append(findings, own...)
		}
	}
	for i := range findings {
		findings[i].Position = diag.Position{}
	}
	return slices.DeleteFunc(findings, func(d diag.Diagnostic) bool { return d.Rule == ruleMissingKey || d.Rule == ruleUnresolved })
}

// parseSetting types text for the setting at path. What does not fit is left as text, for validation to name.
func parseSetting(path []string, text string, m *schema.Manifest) (any, error) {
	kind, err := KindOf(path)
	if err != nil {
		return nil, err
	}
	if kind == Secret || kind == PluginSetting {
		if err := Template(text).check(); err != nil {
			return nil, fmt.Errorf("%s: %w", FormatKey(path), err)
		}
	}
	switch on, isSwitch := yamlnode.ParseSwitch(text); {
	case kind == PluginSetting:
		return parsePluginSetting(path, text, m)
	case kind == Switch && isSwitch:
		return on, nil
	case kind == Count && parseCount(text) > 0:
		return parseCount(text), nil
	case kind == TextList && !isCollection(text):
		return splitList(text), nil
	case kind == TextList, kind == Section, kind == SectionList:
		return parseCollection(path, text)
	}
	return text, nil
}

func parsePluginSetting(path []string, text string, m *schema.Manifest) (any, error) {
	var configSchema json.RawMessage
	if m != nil {
		configSchema = m.ConfigSchema
	}
	checker, err := jsoncheck.Compile(configSchema)
	if err != nil {
		return nil, err
	}
	_, inner, _ := PluginPath(path)
	types := checker.Types(inner)
	switch {
	case isCollection(text) && (slices.Contains(types, "array") || slices.Contains(types, "object") || types == nil && json.Valid([]byte(text))):
		return parseCollection(path, text)
	case strings.Contains(text, "${"):
		return text, nil
	}
	return typed(checker, inner, text, json.Valid([]byte(text))), nil
}

func isCollection(text string) bool {
	return strings.HasPrefix(text, "[") || strings.HasPrefix(text, "{")
}

func parseCollection(path []string, text string) (*yaml.Node, error) {
	root, err := yamlnode.Parse("", []byte("value: "+strings.NewReplacer("\n", " ", "\r", " ").Replace(text)))
	if err != nil || !isCollection(text) {
		return nil, fmt.Errorf("%s takes a list or a mapping; write it as JSON, or set the keys under it one by one", FormatKey(path))
	}
	return yamlnode.Child(root, "value"), nil
}

func splitList(text string) []string {
	list := []string{}
	for item := range strings.SplitSeq(text, ",") {
		if item = strings.TrimSpace(item); item != "" {
			list = append(list, item)
		}
	}
	return list
}
