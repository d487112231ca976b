package scaffold

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/openclaw-go/openclaw/schema"
	"github.com/openclaw-go/openclaw/schema/diag"
)

// Server describes an existing MCP server, and what it is to be given.
type Server struct {
	// Package is npm:NAME or go:PATH, and may end in @VERSION.
	Package string
	// Env holds NAME for a secret setting, and NAME=VALUE for a plain variable.
	Env       []string
	Allow     []string
	Workspace schema.Access
	Args      []string
}

// serverManifest is the manifest as a person would write it: in this order, and with no defaults spelt out.
type serverManifest struct {
	APIVersion   string        `json:"apiVersion"`
	ID           string        `json:"id"`
	Version      string        `json:"version"`
	Description  string        `json:"description"`
	Source       string        `json:"source,omitempty"`
	MCP          schema.Server `json:"mcp"`
	ConfigSchema *configSchema `json:"configSchema,omitempty"`
	Secrets      []string      `json:"secrets,omitempty"`
	Permissions  struct {
		Network   []string      `json:"network,omitempty"`
		Workspace schema.Access `json:"workspace,omitempty"`
	} `json:"permissions,omitzero"`
}

type configSchema struct {
	Type       string                   `json:"type"`
	Properties map[string]*configSchema `json:"properties,omitempty"`
	Required   []string                 `json:"required,omitempty"`
}

// declare adds a text setting, and the objects that it lies in.
func (c *configSchema) declare(setting schema.ConfigPath, required bool) {
	if len(setting) == 0 || setting[0] == "*" {
		return
	}
	key := setting[0]
	if c.Type = "object"; c.Properties == nil {
		c.Properties = map[string]*configSchema{}
	}
	if c.Properties[key] == nil {
		c.Properties[key] = &configSchema{Type: "string"}
	}
	if required && !slices.Contains(c.Required, key) {
		c.Required = append(c.Required, key)
	}
	c.Properties[key].declare(setting[1:], required)
}

// CreateServer writes a plugin that pins an existing MCP server. Its manifest has no tools until they are captured.
// It overwrites only what an earlier attempt left, if that has not been edited; see [MarkUnfinished].
func CreateServer(ctx context.Context, options Options, server Server) (*Result, error) {
	dir, err := filepath.Abs(options.Dir)
	if err != nil {
		return nil, err
	}
	id, err := idFor(dir, nil)
	if err != nil {
		return nil, err
	}
	runtime, name, version, err := parsePackage(server.Package)
	if err != nil {
		return nil, err
	}
	manifest := newServerManifest(id, name, server)
	manifest.Source = originOf(dir).url()
	// The flags are checked before anything is downloaded.
	manifest.MCP.Runtime, manifest.MCP.Entry = runtime, "entry"
	if _, err := manifest.encode(); err != nil {
		return nil, err
	}
	p := &plan{create: map[string][]byte{}, change: map[string][]byte{}}
	files, again := p.create, isUnfinished(dir)
	if again {
		files = p.change
	} else if err := p.checkFree(dir); err != nil {
		return nil, err
	}

	pin := pinNpmPackage
	if runtime == schema.RuntimeNative {
		pin = pinGoPackage
	}
	work, err := os.MkdirTemp("", "openclaw-init-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(work)
	code, err := pin(ctx, pinning{dir: dir, work: work, id: id, name: name, version: version})
	if err != nil {
		return nil, err
	}
	for _, file := range code.files {
		if files[filepath.Join(dir, file)], err = os.ReadFile(filepath.Join(work, file)); err != nil {
			return nil, err
		}
	}
	manifest.MCP.Entry, p.notes = code.entry, code.notes
	if files[filepath.Join(dir, schema.JSONFile)], err = manifest.encode(); err != nil {
		return nil, err
	}
	if err := p.addPipeline(repositoryOf(dir), options); err != nil {
		return nil, err
	}
	if ignore := filepath.Join(dir, ".gitignore"); runtime == schema.RuntimeNode && !exists(ignore) {
		p.create[ignore] = append(p.create[ignore], "node_modules\n"...)
	} else if runtime == schema.RuntimeNative && !again {
		p.standAlone(dir)
	}
	if !again {
		err = p.checkFree(dir)
	}
	if err == nil {
		err = p.write()
	}
	return &Result{ID: id, Dir: options.Dir, Files: p.list(), Notes: p.notes, ToSet: p.todo}, err
}

func newServerManifest(id, name string, server Server) *serverManifest {
	m := &serverManifest{APIVersion: schema.APIVersion, ID: id, Version: "0.1.0", Description: "The MCP server " + name + "."}
	m.Permissions.Network, m.Permissions.Workspace = server.Allow, server.Workspace
	for _, arg := range server.Args {
		m.MCP.Args = append(m.MCP.Args, schema.Argument{Words: []string{arg}})
	}
	settings := new(configSchema)
	for _, setting := range m.MCP.Settings() {
		settings.declare(setting, true)
	}
	m.MCP.Env = map[string]string{}
	for _, variable := range server.Env {
		name, value, plain := strings.Cut(variable, "=")
		if !plain && m.MCP.Env[name] == "" {
			value, m.Secrets = "${config."+name+"}", append(m.Secrets, name)
		} else if !plain {
			continue
		}
		m.MCP.Env[name] = value
	}
	for _, setting := range m.MCP.Settings() {
		settings.declare(setting, false)
	}
	for _, text := range server.Allow {
		grant, _ := schema.ParseNetworkGrant(text)
		settings.declare(grant.Config, false)
	}
	if settings.Properties != nil {
		m.ConfigSchema = settings
	}
	return m
}

func (m *serverManifest) encode() ([]byte, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(m); err != nil {
		return nil, err
	}
	_, err := schema.Parse(text.Bytes())
	findings, _ := errors.AsType[diag.List](err)
	var faults []error
	for _, finding := range findings {
		fix := strings.Replace(finding.Fix, `set permissions.workspace to "read" or "write"`, "add --workspace read, or --workspace write", 1)
		faults = append(faults, errors.New(strings.TrimSuffix(finding.Message+"; "+fix, "; ")))
	}
	if err != nil {
		return nil, fmt.Errorf("these flags give no valid manifest: %w", errors.Join(faults...))
	}
	return text.Bytes(), nil
}

// unfinishedFile holds the digest of a manifest whose first capture failed.
const unfinishedFile = ".init-unfinished"

// MarkUnfinished records whether the first capture in dir has failed. While it has, and until
// someone edits the manifest, init may be run there again with other flags.
func MarkUnfinished(dir string, unfinished bool) {
	if mark := filepath.Join(dir, unfinishedFile); unfinished {
		_ = os.WriteFile(mark, manifestDigest(dir), 0o644)
	} else {
		_ = os.Remove(mark)
	}
}

func isUnfinished(dir string) bool {
	mark, err := os.ReadFile(filepath.Join(dir, unfinishedFile))
	return err == nil && bytes.Equal(mark, manifestDigest(dir))
}

func manifestDigest(dir string) []byte {
	text, _ := os.ReadFile(filepath.Join(dir, schema.JSONFile))
	return fmt.Appendf(nil, "%x\n", sha256.Sum256(text))
}
