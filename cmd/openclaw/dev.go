package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/openclaw-go/openclaw/cmd/openclaw/internal/dev"
	"github.com/openclaw-go/openclaw/loader"
	"github.com/openclaw-go/openclaw/loader/config"
	"github.com/openclaw-go/openclaw/loader/gateway"
	"github.com/openclaw-go/openclaw/registry"
	"github.com/openclaw-go/openclaw/schema"
	"github.com/openclaw-go/openclaw/schema/diag"
)

func (a *app) devCommand() *cobra.Command {
	var s serving
	var settings []string
	var noSandbox bool
	flags := sessionFlags{agent: "main"}
	cmd := &cobra.Command{
		Use:   "dev DIR",
		Short: "Serve a plugin from its source, and rebuild it on each save",
		Long: `Serve one plugin from its source, sandboxed as in production, and swap in a new build on each save.
It keeps plugin_gen.go current. After a compile error, a manifest error or a failed binding,
the last good build goes on serving.

The plugin gets scratch folders, every optional tool switched on, and only the config that --set gives.
From your own config come the gateway's settings, the channels' allowFrom and tools, and the main agent's model.`,
		Example: "  openclaw dev .\n  openclaw dev ./github --set 'githubToken=${TOKEN}' --listen 127.0.0.1:0",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			source, err := schema.Load(args[0])
			if errors.Is(err, schema.ErrNoManifest) || errors.Is(err, os.ErrNotExist) {
				return err
			}
			confine := a.confiner(noSandbox)
			// A refusal ends the command here, where the loop would wait for the next save.
			if err == nil {
				if err := confine(cmd.Context(), &loader.Plugin{Manifest: source.Manifest}); err != nil {
					return err
				}
			}
			if s.options, err = a.hostOptions(flags); err != nil {
				return err
			}
			cleanUp, err := a.useScratch(&s.options)
			if err != nil {
				return err
			}
			defer cleanUp()
			own := s.options.Shield
			folder, err := registry.ParseReference(registry.Resolver{}.Path(args[0]))
			if err != nil {
				return err
			}
			// The start judges the rest of the policy, but does not know where the code came from.
			if err := own.CheckPolicy(config.Candidate{Source: &folder}); err != nil {
				return err
			}
			borrowForDev(s.options.Config, own)
			loop := &dev.Loop{Dir: args[0], Scratch: s.options.Config.Home, Configure: func(plugin *loader.Plugin) error {
				return applySettings(plugin, settings, own)
			}}
			loop.Confine = confine
			return a.develop(cmd.Context(), s, loop)
		},
	}
	a.listenFlag(cmd)
	noSandboxFlag(cmd, &noSandbox)
	cmd.Flags().StringArrayVar(&settings, "set", nil, "give the plugin's config a `KEY=VALUE`; may be repeated")
	cmd.Flags().StringVar(&flags.workspace, "workspace", "", "`folder` to use as the agent's workspace (default: an empty one)")
	return cmd
}

func borrowForDev(scratch, own *config.Config) {
	scratch.Gateway = own.Gateway
	scratch.Gateway.Callers = nil // their agents are not here
	scratch.Agents["main"] = config.Agent{Model: own.Agents["main"].Model}
	for id, channel := range own.Channels {
		channel.Agent = "main"
		scratch.Channels[id] = channel
	}
}

func (a *app) develop(ctx context.Context, s serving, loop *dev.Loop) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var loopErr error
	s.started = func(ctx context.Context, host *loader.Host, server *gateway.Server, url string) {
		defer stop()
		_, tokenFile := server.Token()
		a.notef("%s", howToCall(url, tokenFile))
		loop.Host, loop.Built = host, a.reportBuild
		loopErr = loop.Run(ctx)
	}
	err := a.serve(ctx, s)
	return errors.Join(err, loopErr)
}

// howToCall gives a curl line. tokenFile is empty if the config sets the token.
func howToCall(url, tokenFile string) string {
	const body = `{"tool": "NAME", "args": {}}`
	// No way to quote JSON, or to read a file into an argument, suits both cmd and PowerShell.
	if runtime.GOOS == "windows" {
		return fmt.Sprintf("Save %s as call.json, take TOKEN from %s, and call a tool with: %s", body, cmp.Or(tokenFile, "gateway.token"),
			diag.ShellLine("curl.exe", url+"/tools/invoke", "-H", "Authorization: Bearer TOKEN", "-d", "@call.json"))
	}
	token := "$TOKEN"
	if tokenFile != "" {
		token = "$(" + diag.ShellLine("cat", tokenFile) + ")"
	}
	return fmt.Sprintf(`Call a tool with: curl %s/tools/invoke -H "Authorization: Bearer %s" -d '%s'`, url, token, body)
}

func (a *app) reportBuild(m *schema.Manifest, took time.Duration, err error) {
	if err != nil {
		a.notef("%v\nThis build is not served. Waiting for the next save.", err)
		return
	}
	summary := fmt.Sprintf("Serving %s %s, built in %v", m.ID, m.Version, took.Round(10*time.Millisecond))
	if len(m.Tools) > 0 {
		summary += "; tools: " + strings.Join(toolNames(m), ", ")
	}
	a.notef("%s", summary)
}
