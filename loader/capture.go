package loader

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"slices"

	"github.com/openclaw-go/openclaw/loader/config"
	"github.com/openclaw-go/openclaw/loader/internal/runner"
	"github.com/openclaw-go/openclaw/loader/internal/sandbox"
	"github.com/openclaw-go/openclaw/schema/diff"
	"github.com/openclaw-go/openclaw/schema/jsoncheck"
)

// Listing is what an MCP server says of itself.
type Listing struct {
	// Tools are MCP's tool objects, as the server wrote them.
	Tools        []json.RawMessage
	Instructions string
}

// CaptureOptions configure [Capture].
type CaptureOptions struct {
	// Shield is the user's own config, whose limits and policy apply and whose files no grant may expose.
	Shield *config.Config
	// Logger takes what the server prints.
	Logger *slog.Logger
}

// ServerError is the error of [Capture] for a server that ran, and did not list its tools.
// Any other error means that it could not be run.
type ServerError struct{ error }

func (e ServerError) Unwrap() error { return e.error }

// Capture starts a plugin that is an MCP server with scratch folders, asks it for its tools, and ends it.
// It has the grants of its manifest. A setting that p.Config lacks gets a stand-in, which grants nothing.
func Capture(ctx context.Context, p Plugin, options CaptureOptions) (listing Listing, err error) {
	if p.Manifest.MCP == nil {
		return listing, errors.New("the manifest has no mcp block, so there is no server to ask")
	}
	scratch, err := sandbox.MakeScratch("openclaw-capture-")
	if err != nil {
		return listing, err
	}
	defer func() { _ = RemoveScratch(scratch) }()
	spec := p.spec()
	spec.Host, spec.Shield, spec.Logger = config.Scratch(scratch), options.Shield, cmp.Or(options.Logger, slog.Default())
	if options.Shield != nil {
		spec.Host = options.Shield.Trial(scratch)
	}
	spec.StateDir, spec.StandIns = spec.Host.StateDir, true
	spec = spec.ForAgent(config.MainAgent)

	spec.Config, err = config.Resolve(p.Manifest, p.Config)
	problems, listed := errors.AsType[jsoncheck.Problems](err)
	if err != nil && (!listed || slices.ContainsFunc(problems, func(p jsoncheck.Problem) bool { return p.Keyword != "required" })) {
		return listing, err
	}
	spec.Config.Secrets = append(spec.Config.Secrets, p.Secrets...)
	candidate := config.Candidate{
		ID: p.Manifest.ID, Grants: diff.GrantsOf(p.Manifest), Settings: spec.Config.Effective, Unconfined: p.Unconfined,
	}
	if err := spec.Host.CheckPolicy(candidate); err != nil {
		return listing, err
	}
	instance, err := runner.Start(ctx, spec)
	if runner.RanAndFailed(err) {
		return listing, ServerError{err}
	} else if err != nil {
		return listing, err
	}
	defer instance.Close()
	if listing.Tools, listing.Instructions, err = instance.ServerTools(ctx); err != nil {
		return listing, ServerError{err}
	}
	return listing, nil
}
