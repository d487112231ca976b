// Package capture asks an MCP server for its tools, and pins them in its plugin's manifest. Start at [Ask].
package capture

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"maps"

	"github.com/openclaw-go/openclaw/loader"
	"github.com/openclaw-go/openclaw/loader/config"
	"github.com/openclaw-go/openclaw/schema"
	"github.com/openclaw-go/openclaw/schema/diag"
)

// Result is what a server offers, as its manifest would have it.
type Result struct {
	// Manifest is the plugin's, with the server's tools and instructions.
	Manifest *schema.Manifest
	// LeftOut has a sentence for each tool, or part of one, that no manifest can hold.
	LeftOut []string
	// written has the tools as they go into a file: in the server's order of keys, and without defaults.
	written map[string]tool
}

type tool struct {
	Title            string          `json:"title,omitempty"`
	Description      string          `json:"description,omitempty"`
	Optional         bool            `json:"optional,omitempty"`
	EnabledByDefault *bool           `json:"enabledByDefault,omitempty"`
	ReadOnly         bool            `json:"readOnly,omitempty"`
	Destructive      *bool           `json:"destructive,omitempty"`
	Timeout          string          `json:"timeout,omitempty"`
	InputSchema      json.RawMessage `json:"inputSchema,omitempty"`
	OutputSchema     json.RawMessage `json:"outputSchema,omitempty"`
}

// listedTool is a tool as MCP describes it.
type listedTool struct {
	Name, Title, Description  string
	InputSchema, OutputSchema *json.RawMessage
	Annotations               struct {
		Title           string
		ReadOnlyHint    bool
		DestructiveHint *bool
	}
}

// Ask starts the plugin's server, and lists its tools. own is the user's config, and may be nil.
// If the server is at fault, the error is a [*Failure].
func Ask(ctx context.Context, plugin loader.Plugin, own *config.Config) (*Result, error) {
	said := new(lastWords)
	listing, err := loader.Capture(ctx, plugin, loader.CaptureOptions{Shield: own, Logger: slog.New(said)})
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	if err != nil && !errors.As(err, new(loader.ServerError)) {
		return nil, err
	}
	if err == nil && len(listing.Tools) == 0 {
		err = errors.New("its server listed no tools; some list none without a real token or the network")
	}
	if err != nil {
		return nil, said.failure(plugin.Manifest, err)
	}
	return convert(plugin.Manifest, listing)
}

func convert(m *schema.Manifest, listing loader.Listing) (*Result, error) {
	r := &Result{Manifest: new(*m), written: map[string]tool{}}
	r.Manifest.MCP, r.Manifest.Tools = new(*m.MCP), map[string]schema.Tool{}
	r.Manifest.MCP.Instructions = listing.Instructions
	for _, text := range listing.Tools {
		var listed listedTool
		err := json.Unmarshal(text, &listed)
		if _, twice := r.written[listed.Name]; twice || m.MCP.Omits(listed.Name) {
			continue
		}
		if err == nil {
			err = r.add(listed.Name, newTool(listed, m.Tools))
		}
		if err != nil {
			r.LeftOut = append(r.LeftOut, fmt.Sprintf("the tool %.100q is left out: %v", listed.Name, err))
		}
	}
	if _, err := schema.Parse(r.Manifest.Canonical()); err != nil {
		return nil, fmt.Errorf("the server's tools do not fit in a manifest: %w; leave some out with mcp.omit", firstFinding(err))
	}
	return r, nil
}

// newTool keeps what the author has chosen for a tool that the manifest has already.
func newTool(listed listedTool, pinned map[string]schema.Tool) tool {
	hints := listed.Annotations
	t := tool{Title: cmp.Or(listed.Title, hints.Title), Description: listed.Description, ReadOnly: hints.ReadOnlyHint}
	if hints.DestructiveHint != nil && !*hints.DestructiveHint && !t.ReadOnly {
		t.Destructive = hints.DestructiveHint
	}
	if listed.InputSchema != nil {
		t.InputSchema = *listed.InputSchema
	}
	if listed.OutputSchema != nil {
		t.OutputSchema = *listed.OutputSchema
	}
	if had, known := pinned[listed.Name]; known {
		if t.Optional, t.Timeout = had.Optional, had.Timeout; !had.EnabledByDefault {
			t.EnabledByDefault = new(false)
		}
	}
	return t
}

// add validates the tool in a manifest of its own, so that one odd tool does not cost the others.
func (r *Result) add(name string, t tool) error {
	alone, err := json.Marshal(map[string]any{
		"apiVersion": schema.APIVersion, "id": "a", "version": "1.0.0", "description": "A.",
		"mcp": schema.Server{Runtime: schema.RuntimeNative}, "tools": map[string]tool{name: t},
	})
	if err != nil {
		return err
	}
	m, err := schema.Parse(alone)
	if err == nil {
		r.written[name] = t
		maps.Copy(r.Manifest.Tools, m.Tools)
		return nil
	}
	if err = firstFinding(err); t.OutputSchema != nil {
		if t.OutputSchema = nil; r.add(name, t) == nil {
			r.LeftOut = append(r.LeftOut, fmt.Sprintf("the outputSchema of the tool %s is left out: %v", name, err))
			return nil
		}
	}
	return err
}

// firstFinding drops the position, which is in a text that the user never sees.
func firstFinding(err error) error {
	if findings, ok := errors.AsType[diag.List](err); ok {
		return errors.New(findings[0].Message)
	}
	return err
}
