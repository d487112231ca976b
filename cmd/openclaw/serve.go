package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"os/signal"
	"sync"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/openclaw-go/openclaw/cmd/openclaw/internal/logbatch"
	"github.com/openclaw-go/openclaw/loader"
	"github.com/openclaw-go/openclaw/loader/agent"
	"github.com/openclaw-go/openclaw/loader/gateway"
)

func (a *app) serveCommand() *cobra.Command {
	s := serving{watch: true}
	var logFormat string
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Serve tools, MCP and plugin routes over HTTP, and run services and channels",
		Long: `Serve tools, MCP and plugin routes over HTTP, and run services and channels.

Callers send gateway.token as a bearer token. If none is set, one is made and kept in stateDir, and
the log names its file. Those under gateway.callers have tokens of their own, and only the rights listed there.
Changes to the config, the lock and secret files take effect at once.
SIGHUP reloads; SIGTERM lets requests finish, then stops.`,
		Example: "  openclaw serve\n  openclaw serve --listen 127.0.0.1:0 --no-channels",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if s.jsonLog = logFormat == "json"; !s.jsonLog && logFormat != "text" {
				return usagef("--log-format must be text or json")
			}
			s.options = loader.Options{Home: a.home, ConfigFile: a.configFile, Flags: a.settingFlags}
			return a.serve(cmd.Context(), s)
		},
	}
	a.listenFlag(cmd)
	cmd.Flags().BoolVar(&s.noChannels, "no-channels", false, "leave channels stopped, as on all replicas but one")
	cmd.Flags().StringVar(&logFormat, "log-format", "text", "`format` of the log: text or json")
	return cmd
}

// listenFlag gives a command the --listen flag, which outranks gateway.listen.
func (a *app) listenFlag(cmd *cobra.Command) {
	listen := cmd.Flags().String("listen", "",
		"`address` to listen on; port 0 picks a free one (default: gateway.listen, else 127.0.0.1:18700)")
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if _, _, err := net.SplitHostPort(*listen); *listen != "" && err != nil {
			return usagef("--listen must be HOST:PORT, such as 127.0.0.1:18700")
		}
		a.settingFlags = map[string]*pflag.Flag{"gateway.listen": cmd.Flags().Lookup("listen")}
		return nil
	}
}

// serving says what to serve, and how.
type serving struct {
	// options get their Logger, OnCall and Agent from serve.
	options loader.Options
	// watch follows the config's files, and SIGHUP.
	watch, noChannels, jsonLog bool
	// started, if set, runs beside the gateway once it listens. It must return when ctx ends.
	started func(ctx context.Context, host *loader.Host, server *gateway.Server, url string)
}

// serve opens a host and serves it until ctx ends; then it drains, and closes the host.
func (a *app) serve(ctx context.Context, s serving) (err error) {
	outliveReaders()
	batches := logbatch.New(a.stderr)
	defer batches.Flush()
	log := slog.New(slog.NewTextHandler(batches, nil))
	if s.jsonLog {
		log = slog.New(slog.NewJSONHandler(batches, nil))
	}
	monitor := gateway.NewMonitor(log)
	s.options.Logger, s.options.OnCall, s.options.Agent = log, monitor.Record, agent.Agent{}
	host, err := loader.Open(s.options)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, closeHost(host)) }()
	manager := serviceManager{log}
	server, err := gateway.New(host, gateway.Options{
		Logger: log, Monitor: monitor, Version: version(), NoChannels: s.noChannels, OnReady: manager.ready,
	})
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", host.Config().Gateway.Listen)
	if err != nil {
		return fmt.Errorf("%w; choose another address with --listen", err)
	}
	if s.watch {
		defer followChanges(ctx, host, log, manager.reloading(host.Reload))()
	}
	url := announce(log, server, listener)
	batches.Flush()

	var beside sync.WaitGroup
	defer beside.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	beside.Go(func() {
		<-ctx.Done()
		manager.stopping()
	})
	if s.started != nil {
		beside.Go(func() { s.started(ctx, host, server, url) })
	}
	return server.Serve(ctx, listener)
}

func announce(log *slog.Logger, server *gateway.Server, listener net.Listener) (url string) {
	url = "http://" + listener.Addr().String()
	details := []any{"url", url}
	if _, file := server.Token(); file != "" {
		details = append(details, "tokenFile", file)
	}
	log.Info("listening", details...)
	if address, ok := listener.Addr().(*net.TCPAddr); ok && !address.IP.IsLoopback() {
		log.Warn("other machines can reach this address, and the token travels in plain text; put TLS in front of it")
	}
	return url
}

func closeHost(host *loader.Host) error {
	if err := host.Close(); err != nil {
		return fmt.Errorf("plugins did not stop in time, and were killed: %w", err)
	}
	return nil
}

// followChanges reloads host when its files change, and calls reload on SIGHUP, until ctx ends or stop is called.
func followChanges(ctx context.Context, host *loader.Host, log *slog.Logger, reload func(context.Context) error) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	// Never undone: a SIGHUP must not kill a host that is stopping.
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)
	var following sync.WaitGroup
	following.Go(func() { host.Watch(ctx) })
	following.Go(func() {
		for {
			select {
			case <-ctx.Done():
				return
			case <-hangups:
			}
			if err := reload(ctx); err == nil {
				log.Info("reloaded on SIGHUP")
			} else if ctx.Err() == nil {
				log.Error("the change was not applied in full", "error", err)
			}
		}
	})
	return func() { cancel(); following.Wait() }
}

// outliveReaders makes a write to a closed standard stream an error, where it would kill the process
// before any plugin had been stopped.
func outliveReaders() { signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) }
