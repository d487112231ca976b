package main

import (
	"bufio"
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/openclaw-go/openclaw/loader"
	"github.com/openclaw-go/openclaw/schema/diag"
)

func noSandboxFlag(cmd *cobra.Command, value *bool) {
	cmd.Flags().BoolVar(value, "no-sandbox", false, "let the plugin run unconfined, able to do all that you can")
}

// confiner returns a function that decides how code built from a folder runs. Where there is no sandbox,
// an MCP server runs only after the user's yes, which then holds for that plugin until the command ends.
func (a *app) confiner(noSandbox bool) func(context.Context, *loader.Plugin) error {
	told, accepted := map[string]bool{}, map[string]bool{}
	answers := bufio.NewReader(a.stdin)
	return func(ctx context.Context, plugin *loader.Plugin) error {
		id := plugin.Manifest.ID
		plugin.Unconfined = noSandbox || accepted[id]
		reason, err := plugin.ConfineAsSource()
		if reason != "" && !told[id] {
			told[id] = true
			a.notef("notice: running %s without a sandbox: %s", id, reason)
		}
		if err == nil {
			return nil
		}
		why := fmt.Sprintf("%s is someone else's code, and this machine has no sandbox (%s)", id, loader.Sandbox().Reason)
		if !isTerminal(a.stdin) {
			return fmt.Errorf("%s; to let it run unconfined, able to do all that you can, run:\n  %s",
				why, diag.Line(acceptingCommand(os.Args, []string{"--no-sandbox"}, plugin.Manifest.Secrets)))
		}
		a.notef("%s.", why)
		if accepted[id] = a.confirm(ctx, answers, "Let it run without one, able to do all that you can?"); !accepted[id] {
			return fmt.Errorf("%s was not run", id)
		}
		plugin.Unconfined = true
		return nil
	}
}
