package node

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/Masterminds/semver/v3"
)

// ErrMissing is the error of [Find] on a machine without Node.js.
var ErrMissing = errors.New("it needs Node.js, and node is not on the PATH; install it from https://nodejs.org")

// Find returns the path of the Node.js program that the PATH leads to.
func Find() (string, error) {
	command, err := exec.LookPath("node")
	if err != nil {
		return "", ErrMissing
	}
	program, err := filepath.EvalSymlinks(command)
	if err != nil || isNode(program) {
		return program, err
	}
	// A version manager's script starts the real Node, which the sandbox would not let it do.
	behindScript.Lock()
	defer behindScript.Unlock()
	if _, err := os.Stat(behindScript.program); err == nil && behindScript.command == command {
		return behindScript.program, nil
	}
	if program, err = ask(command, "-p", "process.execPath"); err == nil {
		program, err = filepath.EvalSymlinks(program)
	}
	behindScript.command, behindScript.program = command, program
	return program, err
}

// behindScript remembers where a version manager's script led, since asking it takes a start of Node.
var behindScript struct {
	sync.Mutex
	command, program string
}

func isNode(program string) bool {
	file, err := os.Open(program)
	if err != nil {
		return false
	}
	defer file.Close()
	start := make([]byte, 2)
	_, _ = io.ReadFull(file, start)
	return string(start) != "#!" && slices.Contains([]string{"node", "nodejs", "node.exe"}, filepath.Base(program))
}

func ask(program string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), 15*time.Second)
	defer cancel()
	answer, err := exec.CommandContext(ctx, program, args...).Output()
	if err != nil {
		return "", fmt.Errorf("it needs Node.js, and %s does not run: %w", program, err)
	}
	return strings.TrimSpace(string(answer)), nil
}

// VersionWarning says that this machine's Node is not one that the script's package asks for under
// "engines". It is empty if it is, or if that cannot be told. archive is the plugin's, and has been unpacked.
func VersionWarning(archive, script string) string {
	program, err := Find()
	if err != nil {
		return ""
	}
	printed, _ := ask(program, "--version")
	version, err := semver.NewVersion(printed)
	if err != nil {
		return ""
	}
	for folder := path.Clean(script); folder != "."; {
		folder = path.Dir(folder)
		var pkg struct{ Engines struct{ Node string } }
		text, _ := os.ReadFile(filepath.Join(Tree(archive), folder, "package.json"))
		_ = json.Unmarshal(text, &pkg)
		if wanted, err := semver.NewConstraint(pkg.Engines.Node); err == nil && !wanted.Check(version) {
			return fmt.Sprintf("it asks for Node.js %.100s, and this machine has %s, on which it may fail", pkg.Engines.Node, version)
		}
	}
	return ""
}
