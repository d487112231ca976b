package loader

import (
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/openclaw-go/openclaw/loader/config"
	"github.com/openclaw-go/openclaw/schema"
	"github.com/openclaw-go/openclaw/schema/jsoncheck"
	"github.com/openclaw-go/openclaw/sdk"
)

// CallOptions adapt a call to whoever makes it.
type CallOptions struct {
	// FromModel repairs arguments that would otherwise be refused, before any hook sees them; see [jsoncheck.Schema.Repair].
	FromModel bool
	// ClientTimeout is how long the client waits. A call whose limit is about the same ends a little
	// sooner, so that the client reads why.
	ClientTimeout time.Duration
	// Fit, if set, cuts a result down to what the client can take, before the call is recorded.
	Fit func(sdk.Result) sdk.Result
}

// contract is what the manifest says of one tool's calls. Its schemas are compiled on first use.
type contract struct {
	input func() (*jsoncheck.Schema, error)
	// output is nil if the tool promises no shape, and timeout 0 if it has none of its own.
	output  func() (*jsoncheck.Schema, error)
	timeout time.Duration
}

func newContract(m *schema.Manifest, tool schema.Tool, limits config.Limits) contract {
	compileSchema := jsoncheck.Compile
	if m.MCP != nil {
		compileSchema = jsoncheck.CompileShape
	}
	compile := func(text []byte) func() (*jsoncheck.Schema, error) {
		return sync.OnceValues(func() (*jsoncheck.Schema, error) {
			compiled, err := compileSchema(text)
			if err == nil {
				compiled.LimitMemory(max(limits.InFlightMiB/4, 1), "a quarter of limits.inFlightMiB")
			}
			return compiled, err
		})
	}
	c := contract{input: compile(tool.InputSchema), timeout: tool.Deadline()}
	if tool.OutputSchema != nil {
		c.output = compile(tool.OutputSchema)
	}
	return c
}

// clientMargin is how long before a client gives up its call is ended, which leaves time to start the plugin.
const clientMargin = 5 * time.Second

// timeLimit gives the limit of one call, and what sets it.
func (c contract) timeLimit(limits config.Limits, clientTimeout time.Duration) (limit time.Duration, key string) {
	limit, key = c.timeout, "the tool's own timeout"
	// A program that embeds the host sets the field alone.
	operatorSet := limits.ToolTimeoutSet || limits.ToolTimeout != schema.DefaultToolTimeout
	if c.timeout == 0 || operatorSet && limits.ToolTimeout < c.timeout {
		limit, key = limits.ToolTimeout, "limits.toolTimeout"
	}
	// Whoever has set a longer limit than the client's has to raise the client's too.
	if early := clientTimeout - clientMargin; clientTimeout > 0 && early < limit && limit <= clientTimeout {
		return early, key + ", less a margin for the client"
	}
	return limit, key
}

// checkResult turns a result that breaks the output schema into the tool's error.
func (c contract) checkResult(tool string, result sdk.Result) sdk.Result {
	if c.output == nil || result.IsError {
		return result
	}
	output, err := c.output()
	if err == nil && result.StructuredContent == nil {
		err = errors.New("it has no structured content")
	} else if err == nil {
		err = output.Validate(result.StructuredContent)
	}
	if err == nil {
		return result
	}
	text := fmt.Sprintf("the tool %s ran, but its result does not fit its outputSchema: %v", tool, err)
	return sdk.Result{IsError: true, Content: []sdk.Content{sdk.Text(text)}}
}
