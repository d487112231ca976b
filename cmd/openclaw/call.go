package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/openclaw-go/openclaw/loader"
	"github.com/openclaw-go/openclaw/schema/diag"
	"github.com/openclaw-go/openclaw/sdk"
)

const argumentsHelp = `ARGS is key=value pairs, typed by the tool's schema; or one JSON object; or - to read that
object from standard input. Dotted keys nest, and a repeated key makes a list.`

func (a *app) callCommand() *cobra.Command {
	var flags sessionFlags
	cmd := &cobra.Command{
		Use:               "call TOOL [ARGS]",
		Short:             "Call a tool of an installed plugin",
		Long:              "Call a tool of an installed plugin, through every hook that is installed.\n\n" + argumentsHelp,
		Example:           "  openclaw call greet name=Ada\n  openclaw call greet '{\"name\": \"Ada\"}'",
		Args:              cobra.MinimumNArgs(1),
		ValidArgsFunction: a.completeTools,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := checkArguments(args[1:]); err != nil {
				return err
			}
			options, err := a.hostOptions(flags)
			if err != nil {
				return err
			}
			return inSession(options, flags, func(session *loader.Session) error {
				return a.callTool(cmd.Context(), session, args[0], args[1:])
			})
		},
	}
	flags.register(cmd)
	cmd.SetFlagErrorFunc(explainArguments)
	return a.jsonFlag(cmd)
}

// explainArguments is for one who has written a tool's argument as a flag.
func explainArguments(_ *cobra.Command, err error) error {
	if strings.HasPrefix(err.Error(), "unknown flag") {
		return fmt.Errorf("%w; a tool's arguments are written key=value", err)
	}
	return err
}

func isJSONArgument(words []string) bool {
	return len(words) == 1 && (words[0] == "-" || strings.HasPrefix(strings.TrimSpace(words[0]), "{"))
}

func checkArguments(words []string) error {
	for _, word := range words {
		if !strings.Contains(word, "=") && !isJSONArgument(words) {
			return usagef("%.80q is not key=value; give pairs, one JSON object, or - alone", word)
		}
	}
	return nil
}

func (a *app) toolArguments(session *loader.Session, tool string, words []string) (json.RawMessage, error) {
	switch {
	case !isJSONArgument(words):
		return session.ParseArguments(tool, words)
	case words[0] != "-":
		return json.RawMessage(words[0]), nil
	}
	// One byte over the limit is enough for the host to refuse it.
	text := transform.NewReader(a.stdin, unicode.BOMOverride(transform.Nop))
	return io.ReadAll(io.LimitReader(text, int64(session.Host().Config().Limits.PayloadMiB)<<20+1))
}

func (a *app) callTool(ctx context.Context, session *loader.Session, tool string, words []string) error {
	args, err := a.toolArguments(session, tool, words)
	if err != nil {
		return err
	}
	ctx, removeBar := a.showToolProgress(ctx, tool)
	result, err := session.Call(ctx, tool, args)
	removeBar()
	switch {
	case err != nil:
		return err
	case a.json:
		if err := a.printJSON(result); err != nil || !result.IsError {
			return err
		}
		return errReported
	case result.IsError:
		return fmt.Errorf("%s failed: %s", tool, result.Text())
	}
	return a.printResult(result)
}

func (a *app) printResult(result sdk.Result) error {
	if len(result.Content) == 0 && result.StructuredContent != nil {
		result.Content = []sdk.Content{sdk.Text(string(result.StructuredContent))}
	}
	for _, part := range result.Content {
		text, whole := part.AsText()
		if !whole {
			a.notef("%s; use --json to get it)", diag.Line(strings.TrimSuffix(text, ")")))
			continue
		}
		// A pipe gets the very text; a terminal must not obey it.
		if isTerminal(a.stdout) {
			text = diag.Text(strings.ReplaceAll(text, "\r\n", "\n"))
		}
		if _, err := fmt.Fprintln(a.stdout, strings.TrimSuffix(text, "\n")); err != nil {
			return err
		}
	}
	return nil
}
