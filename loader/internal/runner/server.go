package runner

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/openclaw-go/openclaw/loader/internal/mcpclient"
	"github.com/openclaw-go/openclaw/loader/internal/node"
	"github.com/openclaw-go/openclaw/loader/internal/sandbox"
	"github.com/openclaw-go/openclaw/schema"
	"github.com/openclaw-go/openclaw/sdk/wire"
)

// terminateAfter is how long a server has to notice the end of its input before it is sent SIGTERM.
// One with an open connection or a timer never exits by itself.
const terminateAfter = 100 * time.Millisecond

//go:embed preload.cjs
var preload []byte

// server is an MCP server's side of an [Instance].
type server struct {
	*mcpclient.Conn
	instructions string
}

// launchServer starts an MCP server for one agent, with only that agent's folders.
func (i *Instance) launchServer() error {
	spec := i.spec
	// An earlier release that was built on the SDK could write among the agents' folders, and may have left a link
	// in place of this one. So it is granted as the user's paths are, by its real name and with no link followed.
	agents, err := filepath.EvalSymlinks(i.folders.agents)
	if err != nil {
		return err
	}
	state := i.folders.agent(spec.Agent)
	process := sandbox.Spec{
		Executable: spec.Executable, SHA256: spec.SHA256, Server: true,
		Env: environment(state, i.folders.temp, spec.Unconfined), Dir: state,
		Own: []string{i.folders.temp}, Write: []string{filepath.Join(agents, spec.Agent)},
	}
	args, env, err := i.serverCommand(state)
	if err != nil {
		return err
	}
	// The manifest's variables replace ours of the same name.
	process.Env = append(slices.DeleteFunc(process.Env, func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.ContainsFunc(env, func(set string) bool { return strings.HasPrefix(set, name+"=") })
	}), env...)
	if !spec.Manifest.RunsOnNode() {
		if process.Args = args; slices.ContainsFunc(args, func(arg string) bool { return i.secrets.String(arg) != arg }) {
			return errors.New("its arguments hold a secret, which every user could read in the process list")
		}
	} else if err := i.runByNode(&process); err != nil {
		return err
	}

	stdin, input, err := os.Pipe()
	if err != nil {
		return err
	}
	defer stdin.Close()
	output, stdout, err := os.Pipe()
	if err != nil {
		return errors.Join(err, input.Close())
	}
	process.Stdin, process.Stdout = stdin, stdout
	c, err := i.startChild(process)
	_, _ = stdin.Close(), stdout.Close()
	if err == nil && spec.Manifest.RunsOnNode() {
		if err = i.releaseNode(input, args); err != nil {
			c.kill()
			_ = c.wait()
		}
	}
	if err != nil {
		_, _ = input.Close(), output.Close()
		return err
	}

	limits := spec.Host.Limits
	conn := mcpclient.New(input, output, mcpclient.Options{
		// A result may hold its content twice, and is measured once it has been read.
		MaxLine: 2*limits.PayloadMiB<<20 + 64<<10, Grace: min(limits.ToolTimeout, maxHangGrace),
		Log: i.log, Progress: i.watched.report,
	})
	i.server, i.conn, i.bindings.Progress = &server{Conn: conn}, conn, true
	i.helpers.Go(func() {
		_ = c.wait()
		// A program that an unconfined server started may still hold the pipe.
		select {
		case <-conn.Drained():
		case <-time.After(exitGrace):
			conn.Fail(errors.New("the server exited"))
		}
		_ = output.Close()
	})
	i.hangUp = func() { time.AfterFunc(terminateAfter, c.process.Terminate) }
	return nil
}

func (i *Instance) serverCommand(state string) (args, env []string, err error) {
	values := schema.ServerValues{Config: i.spec.Config.Effective, StateDir: state}
	if i.spec.StandIns {
		if values.Config, err = withStandIns(i.spec.Manifest, values.Config, state); err != nil {
			return nil, nil, err
		}
	}
	values.Workspace = i.spec.Workspaces[0]
	if _, err := os.Lstat(values.Workspace); errors.Is(err, fs.ErrNotExist) && i.spec.Manifest.Permissions.Workspace.Covers(schema.AccessRead) {
		// Servers refuse to start on a folder that is not there yet.
		_ = os.MkdirAll(values.Workspace, 0o700)
	}
	return i.spec.Manifest.MCP.Expand(values)
}

// runByNode turns process into that of Node, held back by the preload until [Instance.releaseNode].
func (i *Instance) runByNode(process *sandbox.Spec) error {
	m := i.spec.Manifest
	program, tree, err := findNodeAndTree(i.spec)
	preloadFile := filepath.Join(i.folders.temp, "preload.cjs")
	if err := cmp.Or(err, os.WriteFile(preloadFile, preload, 0o600)); err != nil {
		return err
	}
	process.Executable, process.SHA256, process.Node, process.Read = program, "", true, []string{tree}
	if i.spec.Unconfined {
		node.MakeReadOnly(tree)
	} else {
		// Node then collects garbage before the ceiling would end it.
		process.Args = []string{fmt.Sprint("--max-old-space-size=", cmp.Or(m.Permissions.MemoryMiB, schema.DefaultMemoryMiB)*3/4)}
	}
	process.Args = append(process.Args, "--require", preloadFile, filepath.Join(tree, m.MCP.Entry))
	return nil
}

func findNodeAndTree(spec Spec) (program, tree string, err error) {
	if program, err = node.Find(); err != nil {
		return "", "", err
	}
	// An archive that did not come through the store has not been unpacked yet.
	if _, err := os.Lstat(node.Tree(spec.Executable)); errors.Is(err, fs.ErrNotExist) {
		if err := node.Unpack(spec.Executable, spec.SHA256, filepath.Dir(spec.Executable)); err != nil {
			return "", "", err
		}
	}
	if tree, err = filepath.Abs(node.Tree(spec.Executable)); err == nil {
		tree, err = filepath.EvalSymlinks(tree)
	}
	return program, tree, err
}

// releaseNode checks the server's files while Node starts, and then lets the preload go on to them.
func (i *Instance) releaseNode(input *os.File, args []string) error {
	if err := node.Verify(i.spec.Executable, i.spec.SHA256); err != nil {
		return fmt.Errorf("%w; install the plugin again", err)
	}
	list, _ := json.Marshal(append([]string{}, args...))
	// If Node has failed already, the handshake finds out why.
	_ = input.SetWriteDeadline(time.Now().Add(startLimit))
	_, _ = input.Write(append(binary.BigEndian.AppendUint32(nil, uint32(len(list))), list...))
	_ = input.SetWriteDeadline(time.Time{})
	return nil
}

// greetServer makes the MCP handshake. There are no bindings to compare: the manifest alone says which tools exist.
func (i *Instance) greetServer(ctx context.Context) (err error) {
	i.body.busy()
	limited, cancel := context.WithTimeout(ctx, startLimit)
	defer cancel()
	switch i.server.instructions, err = i.server.Initialize(limited); {
	case err == nil:
		return nil
	case i.conn.Err() != nil:
		<-i.exited
		err = i.exitErr
	case ctx.Err() == nil && limited.Err() != nil:
		err = fmt.Errorf("it did not answer within %v; it must speak MCP on standard input and output", startLimit)
	default:
		err = errors.New(i.explain(err.Error()))
	}
	return fmt.Errorf("its server did not start: %w", err)
}

// ServerTools asks an MCP server for its own tools and instructions.
func (i *Instance) ServerTools(ctx context.Context) (tools []json.RawMessage, instructions string, err error) {
	tools, err = i.server.Tools(ctx, i.spec.Host.Limits.ToolTimeout)
	if failure, ok := errors.AsType[wire.Failure](err); ok {
		err = errors.New(i.explain(string(failure)))
	} else if err != nil && i.conn.Err() != nil {
		<-i.exited
		err = i.exitErr
	}
	if err != nil {
		return nil, "", fmt.Errorf("its server did not list its tools: %w", err)
	}
	// What is listed goes into a manifest, and from there into version control.
	for n, tool := range tools {
		tools[n] = i.secrets.JSON(tool)
	}
	return tools, i.secrets.String(i.server.instructions), nil
}

// checkServer is [Check] for an MCP server. It starts nothing, since most servers exit without their settings.
func checkServer(spec Spec) error {
	if !spec.Manifest.RunsOnNode() {
		return nil
	}
	_, tree, err := findNodeAndTree(spec)
	if _, missing := os.Stat(filepath.Join(tree, spec.Manifest.MCP.Entry)); err == nil && missing != nil {
		err = fmt.Errorf("its files do not include its entry, %q", spec.Manifest.MCP.Entry)
	}
	return err
}
