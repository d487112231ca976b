package diff

import (
	"slices"
	"strings"

	"github.com/openclaw-go/openclaw/schema"
	"github.com/openclaw-go/openclaw/schema/diag"
)

func describeSwitches(tool ToolGrant) diag.Prose {
	var notes []string
	if tool.ReadOnly {
		notes = append(notes, "said to be read-only")
	} else if tool.NonDestructive {
		notes = append(notes, "said to destroy nothing")
	}
	if !tool.EnabledByDefault {
		notes = append(notes, "off until you enable it")
	} else if tool.Optional {
		notes = append(notes, "optional")
	}
	if len(notes) == 0 {
		return ""
	}
	return diag.Prose(" (" + strings.Join(notes, ", ") + ")")
}

func describeHook(name schema.HookName, hook schema.Hook) diag.Prose {
	calls := diag.Prose("every tool call")
	if len(hook.Tools) > 0 && !slices.Contains(hook.Tools, "*") {
		calls = "every call to " + diag.Series(hook.Tools, "or")
	}
	rewrites := hook.May != schema.MayBlock
	switch name {
	case schema.BeforeToolCall:
		if rewrites {
			return "can read and change the arguments of " + calls
		}
		return "can read the arguments of " + calls + ", and block it"
	case schema.AfterToolCall:
		return "can read the arguments and the result of " + calls
	case schema.MessageSending:
		if rewrites {
			return "can read and change every message before it is sent"
		}
		return "can read every message before it is sent, and hold it back"
	case schema.MessageReceived:
		return "can read every message that comes in"
	case schema.MessageSent:
		return "can read every message that was sent"
	case schema.BeforePromptBuild:
		return "can read every prompt and add instructions to it"
	case schema.AgentEnd:
		return "can read the outcome of every agent turn"
	case schema.SessionStart:
		return "can see every session start"
	case schema.SessionEnd:
		return "can see every session end"
	case schema.GatewayStart:
		return "can run when the gateway starts"
	case schema.GatewayStop:
		return "can run when the gateway stops"
	}
	return diag.Sayf("can act on every %s event", name)
}

func describeRoute(route schema.Route) diag.Prose {
	callers := diag.Prose("from callers that have the gateway's token")
	if route.Auth != schema.AuthGateway {
		callers = "from anyone who can reach the gateway, without its token"
	}
	methods := diag.Prose("all")
	if route.Method != "" {
		methods = diag.Sayf("%s", route.Method)
	}
	return diag.Sayf("can answer %s requests to %s %s", methods, route.Path, callers)
}
