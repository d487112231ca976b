package main

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/openclaw-go/openclaw/cmd/openclaw/internal/build"
	"github.com/openclaw-go/openclaw/cmd/openclaw/internal/generate"
	"github.com/openclaw-go/openclaw/loader/testhost"
	"github.com/openclaw-go/openclaw/registry"
	"github.com/openclaw-go/openclaw/schema"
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
			return testhost.Serve(cmd.Context(), wire.Duplex{In: a.stdin, Out: a.stdout}, buildForTest, a.briefLogger())
		},
	}
}

func buildForTest(ctx context.Context, source *schema.Source, coverMode, executable string) error {
	dir := filepath.Dir(source.File)
	if err := generate.RefuseStale(dir, source.Manifest); err != nil {
		return err
	}
	var flags []string
	if coverMode != "" {
		// go test counts only a program that covers the same packages as the test, in the same mode.
		flags = []string{"-covermode=" + coverMode, "-coverpkg=."}
	}
	return build.Executable(ctx, dir, registry.ThisPlatform(), executable, flags...)
}
