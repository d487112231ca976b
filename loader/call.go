package loader

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/openclaw-go/openclaw/loader/internal/budget"
	"github.com/openclaw-go/openclaw/schema"
	"github.com/openclaw-go/openclaw/schema/jsoncheck"
	"github.com/openclaw-go/openclaw/sdk"
	"github.com/openclaw-go/openclaw/sdk/wire"
)

// Outcome is how a tool call ended, as the word that the audit log and the metrics show, such as "ok".
type Outcome string

// The outcomes. All but the first two come with an error from [Session.Call].
const (
	outcomeOK          Outcome = "ok"
	outcomeToolError   Outcome = "tool_error"
	outcomeNotFound    Outcome = "not_found"
	outcomeInvalid     Outcome = "invalid"
	outcomeForbidden   Outcome = "forbidden"
	outcomeBlocked     Outcome = "blocked"
	outcomeTimeout     Outcome = "timeout"
	outcomeCancelled   Outcome = "cancelled"
	outcomeUnavailable Outcome = "unavailable"
)

// CallRecord describes a finished tool call. It holds neither arguments nor result.
type CallRecord struct {
	sdk.Session
	// Plugin is empty if none declares Tool, which is then whatever the caller sent.
	Plugin, Tool string
	Outcome      Outcome
	Duration     time.Duration
}

// Call runs a tool with args, a JSON object that must not change afterwards; empty is {}.
// Every interface comes through here. The error is of one of this package's kinds, or ctx's.
// If the tool ran and failed, the error is nil and the result has IsError set.
func (s *Session) Call(ctx context.Context, tool string, args json.RawMessage) (sdk.Result, error) {
	return s.CallWith(ctx, tool, args, CallOptions{})
}

// CallWith is [Session.Call] with options.
func (s *Session) CallWith(ctx context.Context, tool string, args json.RawMessage, options CallOptions) (result sdk.Result, err error) {
	var owner *plugin
	if onCall := s.host.options.OnCall; onCall != nil {
		start := time.Now()
		defer func() {
			record := CallRecord{Session: s.id.Session, Tool: tool, Outcome: outcomeOf(result, err), Duration: time.Since(start)}
			if owner != nil {
				record.Plugin = owner.id
			}
			onCall(record)
		}()
	}
	// The interface that the call came through may have reserved its room already.
	lease := budget.From(ctx)
	if !lease.Retain() {
		if lease, err = s.host.budget.Reserve(ctx, len(args)); errors.Is(err, budget.ErrFull) {
			return result, failure(ErrUnavailable, "%w", err)
		} else if err != nil {
			return result, ctx.Err()
		}
		ctx = budget.With(ctx, lease)
	}
	defer lease.Release()
	v, err := s.enter()
	if err != nil {
		return result, err
	}
	defer v.leave()
	owner = v.tools[tool]
	if result, err = v.call(ctx, tool, args, options); err == nil && options.Fit != nil {
		result = options.Fit(result)
	}
	return result, err
}

func (v visit) call(ctx context.Context, tool string, args []byte, options CallOptions) (sdk.Result, error) {
	proc, input, err := v.findTool(ctx, tool)
	if err != nil {
		return sdk.Result{}, err
	}
	if len(args) == 0 {
		args = []byte("{}")
	}
	declared := proc.plugin.declared(tool)
	call := sdk.ToolCall{Session: v.session.id.Session, Tool: tool, Args: args}
	if err := v.checkSize(call); err != nil {
		return sdk.Result{}, err
	}
	if call.Args, err = v.finalArguments(ctx, call, declared, input, options.FromModel); err != nil {
		return sdk.Result{}, err
	}
	// From here on nothing changes the arguments: what a guard allows is what the tool gets.
	if err := v.judgeCall(ctx, call, declared); err != nil {
		return sdk.Result{}, err
	}

	start, contract := time.Now(), proc.contracts[declared]
	limit, limitKey := contract.timeLimit(v.config.Limits, options.ClientTimeout)
	result, err := proc.CallTool(ctx, v.session.number, declared, call.Args, limit)
	if err != nil {
		err = proc.failureWithin(ctx, tool, limitKey, err)
	} else {
		proc.noteAnswer()
		result = contract.checkResult(tool, result)
	}
	if len(v.hooks[schema.AfterToolCall]) > 0 {
		outcome := sdk.ToolCallOutcome{ToolCall: call, Result: result, Duration: time.Since(start)}
		if err != nil {
			outcome.Error = err.Error()
		} else if result.IsError {
			outcome.Error = result.Text()
		}
		v.observe(schema.AfterToolCall, outcome, tool, declared)
	}
	return result, err
}

// maxRepaired is more than any model writes in one call. Larger arguments are not worth a second tree in memory.
const maxRepaired = 1 << 20

// finalArguments repairs a model's arguments, lets the hooks rewrite them, and checks what comes of that.
func (v visit) finalArguments(
	ctx context.Context, call sdk.ToolCall, declared string, input *jsoncheck.Schema, fromModel bool,
) (checked []byte, err error) {
	if fromModel && len(call.Args) <= maxRepaired {
		if checked, err = input.CheckArguments(call.Args); err != nil {
			call.Args = input.Repair(call.Args)
		}
	}
	rewritten, err := v.rewriteCall(ctx, call, declared, input)
	if err != nil {
		return nil, err
	}
	if checked != nil && bytes.Equal(rewritten, call.Args) {
		return checked, nil
	}
	if checked, err = input.CheckArguments(rewritten); err != nil {
		return nil, invalidArguments(call.Tool, err)
	}
	return checked, nil
}

// findTool returns the process that has the tool ready for this session, and the tool's input schema.
func (v visit) findTool(ctx context.Context, tool string) (*process, *jsoncheck.Schema, error) {
	p, err := v.lookUp(tool)
	if err != nil {
		return nil, nil, err
	}
	proc, err := v.session.process(ctx, p)
	if err != nil {
		return nil, nil, err
	}
	input, err := proc.input(p.declared(tool))
	if err != nil {
		return nil, nil, err
	}
	absent, err := v.session.offer(ctx, proc, v.config.Limits.ToolTimeout, p.declared(tool))
	if err == nil {
		err = absent[p.declared(tool)]
	}
	return proc, input, err
}

func (v visit) checkSize(call sdk.ToolCall) error {
	if limit := v.config.Limits.PayloadMiB; len(call.Args) > limit<<20 {
		return failure(ErrInvalid, "the arguments of %s are over the limit of %d MiB (limits.payloadMiB)", call.Tool, limit)
	}
	return nil
}

func invalidArguments(tool string, cause error) error {
	return failure(ErrInvalid, "invalid arguments for %s: %w", tool, cause)
}

// callFailure classes the error of a call that the plugin did not answer.
func (proc *process) callFailure(ctx context.Context, what string, cause error) error {
	return proc.failureWithin(ctx, what, "limits.toolTimeout", cause)
}

// failureWithin is callFailure for a call whose time limit limitKey names.
func (proc *process) failureWithin(ctx context.Context, what, limitKey string, cause error) error {
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case errors.Is(cause, wire.ErrTimeout):
		return failure(ErrTimeout, "plugin %s: %s %w (%s)", proc.plugin.id, what, cause, limitKey)
	default:
		return failure(ErrUnavailable, "plugin %s failed during %s: %w", proc.plugin.id, what, cause)
	}
}

func outcomeOf(result sdk.Result, err error) Outcome {
	switch {
	case err == nil && result.IsError:
		return outcomeToolError
	case err == nil:
		return outcomeOK
	case errors.Is(err, ErrBlocked):
		return outcomeBlocked
	case errors.Is(err, ErrForbidden):
		return outcomeForbidden
	case errors.Is(err, ErrNotFound):
		return outcomeNotFound
	case errors.Is(err, ErrInvalid):
		return outcomeInvalid
	case errors.Is(err, ErrTimeout):
		return outcomeTimeout
	case errors.Is(err, ErrUnavailable):
		return outcomeUnavailable
	default:
		return outcomeCancelled
	}
}
