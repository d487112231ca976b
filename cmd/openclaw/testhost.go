package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/openclaw-go/openclaw/cmd/openclaw/internal/build"
	"github.com/openclaw-go/openclaw/loader/testhost"
	"github.com/openclaw-go/openclaw/registry"
	"github.com/openclaw-go/openclaw/sdk/wire"
)

func (a *app) testHostCommand() *cobra.Command {
	return &cobra.Command{
		Use:    wire.TestHostCommand + " VERSION",
		Short:  "Host a plugin for sdktest, over standard input and output",
		Hidden: true,
		Args:   cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if args[0] != wire.TestHostVersion {
				return fmt.Errorf("the plugin's sdktest speaks version %s and this openclaw version %s; upgrade the older of the two", args[0], wire.TestHostVersion)
			}
			compile := func(ctx context.Context, dir, executable string) error {
				return build.Executable(ctx, dir, registry.ThisPlatform(), executable)
			}
			return testhost.Serve(cmd.Context(), wire.Duplex{In: a.stdin, Out: a.stdout}, compile, a.briefLogger())
		},
	}
}
