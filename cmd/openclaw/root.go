package main

import "github.com/spf13/cobra"

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "openclaw",
		Short:         "Publish, review, install and run plugins that reach only what their manifest declares",
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.PersistentFlags().StringVar(&a.home, "home", "",
		"`folder` for config, lock, store and keys (default: $OPENCLAW_PLUGINS_HOME, else openclaw-plugins in your data folder)")
	root.PersistentFlags().StringVar(&a.configFile, "config", "",
		"config `file`, with its lock beside it (default: $OPENCLAW_PLUGINS_CONFIG, else openclaw.yaml in the home)")

	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
		for _, cmd := range commands {
			cmd.GroupID = title
			root.AddCommand(cmd)
		}
	}
	cobra.EnableCommandSorting = false
	group("Call tools", a.runCommand(), a.callCommand(), a.toolsCommand(), a.mcpCommand(), a.serveCommand())
	group("Write and review plugins", a.initCommand(), a.captureCommand(), a.generateCommand(), a.devCommand(), a.validateCommand(), a.schemaCommand(), a.reviewCommand())
	group("Publish plugins", a.publishCommand(), a.catalogCommand(), a.keygenCommand(), a.signCommand(), a.copyCommand(), a.loginCommand())
	group("Find plugins", a.searchCommand(), a.versionsCommand())
	group("Install plugins",
		a.installCommand(), a.pullCommand(), a.outdatedCommand(), a.updateCommand(),
		a.rollbackCommand(), a.uninstallCommand(), a.gcCommand())
	group("Look after what is installed",
		a.listCommand(), a.inspectCommand(), a.enableCommand(), a.disableCommand(), a.configCommand(), a.verifyCommand(), a.doctorCommand())
	root.AddCommand(a.versionCommand(), a.testHostCommand())
	return root
}
