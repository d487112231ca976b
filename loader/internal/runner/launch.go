package runner

import (
	"cmp"
	"context"
	"os"
	"runtime"
	"sync"

	"github.com/openclaw-go/openclaw/loader/internal/egress"
	"github.com/openclaw-go/openclaw/loader/internal/grants"
	"github.com/openclaw-go/openclaw/loader/internal/sandbox"
	"github.com/openclaw-go/openclaw/sdk"
	"github.com/openclaw-go/openclaw/sdk/wire"
)

type child struct {
	process *sandbox.Process
	// paths and dialer are nil for an unconfined child.
	paths  *grants.Paths
	dialer *egress.Dialer
	// tree is the folder of a Node server's files.
	tree string
}

func (c *child) wait() error { return c.process.Wait() }
func (c *child) kill()       { c.process.Kill() }
func (c *child) busy()       { c.process.Busy() }
func (c *child) stale() bool { return c.process.Stale() }

func (c *child) hint(text string) string {
	if c.tree != "" {
		if hint := c.nodeHint(text); hint != "" {
			return hint
		}
	}
	if c.paths == nil {
		return ""
	}
	return cmp.Or(c.dialer.Hint(text), c.paths.Hint(text))
}

// launchWithWire starts a plugin that was built on the SDK.
func (i *Instance) launchWithWire() error {
	launch := i.launchChild
	if i.spec.Register != nil {
		launch = i.launchCompiledIn
	}
	link, err := launch()
	if err != nil {
		return err
	}
	limits := i.spec.Host.Limits
	ready := make(chan struct{})
	i.conn = wire.NewConn(link.Calls, func(ctx context.Context, op wire.Op, m wire.Message) (wire.Message, error) {
		<-ready
		return i.serve(ctx, op, m)
	}, wire.Limits{
		// The slack is for the envelope around a hook's rewritten arguments.
		MaxBody: limits.PayloadMiB<<20 + 64<<10, MaxCalls: maxOpenCalls, Grace: min(limits.ToolTimeout, maxHangGrace),
		Admit: admitResult,
	})
	close(ready)
	i.streams = wire.NewStreams(link.Streams, true)
	i.routes, i.hangUp = i.newRouteProxy(), func() { _ = i.streams.Close() }
	i.helpers.Go(i.relay)
	return nil
}

func (i *Instance) launchChild() (wire.Link, error) {
	link, files, err := wire.Pipes()
	if err != nil {
		return link, err
	}
	spec, f := i.spec, i.folders
	process := sandbox.Spec{
		Executable: spec.Executable, SHA256: spec.SHA256, ExtraFiles: files,
		Env: environment(f.state, f.temp, spec.Unconfined), Dir: f.state, Own: []string{f.state, f.agents, f.temp},
	}
	if spec.CoverDir != "" {
		process.Env, process.Own = append(process.Env, "GOCOVERDIR="+spec.CoverDir), append(process.Own, spec.CoverDir)
	}
	_, err = i.startChild(process)
	for _, file := range files {
		_ = file.Close()
	}
	if err != nil {
		_ = link.Close()
	}
	return link, err
}

// startChild adds what the manifest grants to process, and starts it.
func (i *Instance) startChild(process sandbox.Spec) (_ *child, err error) {
	spec, c := i.spec, &child{}
	process.Name, process.Unconfined = spec.Manifest.ID, spec.Unconfined
	if process.Node {
		c.tree = process.Read[0]
	}
	i.dialer = egress.Unconfined()
	if !spec.Unconfined {
		granted, err := spec.Manifest.Resolve(spec.Config.Operator, spec.Config.Effective)
		if err != nil {
			return nil, err
		}
		granted.Hosts = spec.Host.Policy.Narrow(granted.Hosts)
		if spec.Shield != nil {
			if _, err := grants.NewGuard(spec.Shield).Paths(granted, spec.Workspaces); err != nil {
				return nil, err
			}
		}
		paths, err := grants.NewGuard(spec.Host).Paths(granted, spec.Workspaces)
		if err != nil {
			return nil, err
		}
		process.Read, process.Write = append(process.Read, paths.Read...), append(process.Write, paths.Write...)
		process.MemoryMiB = granted.MemoryMiB
		i.room = newSendRoom(granted.MemoryMiB)
		process.Network = i.grantNetwork(granted.Hosts)
		c.paths, c.dialer = &paths, i.dialer
	}
	process.Output = i.log.open(c.hint)
	if c.process, err = sandbox.Start(process); err != nil {
		return nil, err
	}
	i.body, i.PID = c, c.process.Pid()
	return c, nil
}

// environment is all that a plugin inherits. The host's own holds tokens, so even an unconfined
// plugin gets only what it takes to start other programs.
func environment(state, temp string, unconfined bool) []string {
	env := []string{"HOME=" + state, "TMPDIR=" + temp}
	if runtime.GOOS == "windows" {
		env = append(env, "USERPROFILE="+state, "TEMP="+temp, "TMP="+temp)
	}
	if unconfined {
		env = append(env, "PATH="+os.Getenv("PATH"))
	} else {
		// os/user falls back on this, since /etc/passwd is out of reach.
		env = append(env, "USER=plugin")
	}
	return env
}

// compiledIn is trusted code in this process. It cannot be killed, only left behind.
type compiledIn struct {
	done    chan struct{}
	abandon func()
}

func (c compiledIn) wait() error      { <-c.done; return nil }
func (c compiledIn) kill()            { c.abandon() }
func (compiledIn) busy()              {}
func (compiledIn) stale() bool        { return false }
func (compiledIn) hint(string) string { return "" }

func (i *Instance) launchCompiledIn() (wire.Link, error) {
	host, plugin := wire.InMemory()
	done := make(chan struct{})
	c := compiledIn{done, sync.OnceFunc(func() { close(done) })}
	output := i.log.open(c.hint)
	go func() {
		defer c.abandon()
		sdk.Serve(plugin, output, i.spec.Register)
	}()
	i.body, i.dialer = c, egress.Unconfined()
	return host, nil
}
