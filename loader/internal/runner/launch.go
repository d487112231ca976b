package runner

import (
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
	// paths is nil for an unconfined child.
	paths *grants.Paths
}

func (c *child) wait() error { return c.process.Wait() }
func (c *child) kill()       { c.process.Kill() }
func (c *child) busy()       { c.process.Busy() }
func (c *child) stale() bool { return c.process.Stale() }

func (c *child) hint(text string) string {
	if c.paths == nil {
		return ""
	}
	return c.paths.Hint(text)
}

func (i *Instance) launchChild() (wire.Link, error) {
	spec, f := i.spec, i.folders
	process := sandbox.Spec{
		Executable: spec.Executable, SHA256: spec.SHA256, Name: spec.Manifest.ID, Unconfined: spec.Unconfined,
		Env: environment(f, spec.Unconfined), Dir: f.state, Own: []string{f.state, f.agents, f.temp},
	}
	c := &child{}
	i.dialer = egress.Unconfined()
	if !spec.Unconfined {
		granted, err := spec.Manifest.Resolve(spec.Config.Operator, spec.Config.Effective)
		if err != nil {
			return wire.Link{}, err
		}
		if spec.Shield != nil {
			if _, err := grants.NewGuard(spec.Shield).Paths(granted, spec.Workspaces); err != nil {
				return wire.Link{}, err
			}
		}
		paths, err := grants.NewGuard(spec.Host).Paths(granted, spec.Workspaces)
		if err != nil {
			return wire.Link{}, err
		}
		process.Read, process.Write, process.MemoryMiB = paths.Read, paths.Write, granted.MemoryMiB
		c.paths, i.dialer = &paths, egress.New(granted.Hosts)
	}
	link, files, err := wire.Pipes()
	if err != nil {
		return link, err
	}
	process.ExtraFiles, process.Output = files, i.log.open(c.hint)
	c.process, err = sandbox.Start(process)
	for _, file := range files {
		_ = file.Close()
	}
	if err != nil {
		_ = link.Close()
		return link, err
	}
	i.body, i.PID = c, c.process.Pid()
	return link, nil
}

// environment is all that a plugin inherits. The host's own holds tokens, so even an unconfined
// plugin gets only what it takes to start other programs.
func environment(f folders, unconfined bool) []string {
	env := []string{"HOME=" + f.state, "TMPDIR=" + f.temp}
	if runtime.GOOS == "windows" {
		env = append(env, "USERPROFILE="+f.state, "TEMP="+f.temp, "TMP="+f.temp)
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
