package diff

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/openclaw-go/openclaw/schema"
)

func describeSwitches(tool ToolGrant) string {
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
	return " (" + strings.Join(notes, ", ") + ")"
}

func describeHook(name schema.HookName, hook schema.Hook) string {
	calls := "every tool call"
	if len(hook.Tools) > 0 && !slices.Contains(hook.Tools, "*") {
		calls = "every call to " + list(hook.Tools, "or")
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
	return "can act on every " + string(name) + " event"
}

func describeRoute(route schema.Route) string {
	callers := "from callers that have the gateway's token"
	if route.Auth != schema.AuthGateway {
		callers = "from anyone who can reach the gateway, without its token"
	}
	return fmt.Sprintf("can answer %s requests to %s %s", cmp.Or(route.Method, "all"), route.Path, callers)
}

// list joins items as a sentence does: "a, b and c".
func list(items []string, conjunction string) string {
	if last := len(items) - 1; last > 0 {
		return strings.Join(items[:last], ", ") + " " + conjunction + " " + items[last]
	}
	return strings.Join(items, "")
}
