package review

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
)

// A repository runs git. It uses only commands that write nothing, and so run no hook.
type repository struct {
	dir string
}

func (r repository) command(ctx context.Context, args ...string) *exec.Cmd {
	// The file monitor may be a script of the tree. Preloading only takes cores from the commands that run beside it.
	cmd := exec.CommandContext(ctx, "git", append([]string{"-c", "core.fsmonitor=false", "-c", "core.preloadIndex=false"}, args...)...)
	cmd.Dir = r.dir
	return cmd
}

func (r repository) git(ctx context.Context, args ...string) (string, error) {
	return output(r.command(ctx, args...))
}

func output(cmd *exec.Cmd) (string, error) {
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return "", fmt.Errorf("git: %s", bytes.TrimSpace(exit.Stderr))
	}
	return strings.TrimSuffix(string(out), "\n"), err
}

// mergeBase finds the commit at which HEAD left ref.
func (r repository) mergeBase(ctx context.Context, ref string) (string, error) {
	commit, err := r.git(ctx, "merge-base", "--end-of-options", ref, "HEAD")
	if err == nil {
		return commit, nil
	}
	exists := func(ref string) bool { return r.commitOf(ctx, ref) != "" }
	shallow, _ := r.git(ctx, "rev-parse", "--is-shallow-repository")
	switch {
	case ctx.Err() != nil:
		return "", ctx.Err()
	case !exists("HEAD"):
		return "", errors.New("this repository has no commit yet; commit once, or compare two folders with: openclaw review OLD NEW")
	case shallow == "true":
		return "", fmt.Errorf("this clone is shallow, and lacks the commit at which HEAD left %s (in GitHub Actions, check out with fetch-depth: 0); run: git fetch --unshallow %s",
			ref, r.fetchArguments(ctx, ref, exists(ref)))
	case exists(ref):
		return "", fmt.Errorf("%s and HEAD have no commit in common; give --base the branch that this one will be merged into", ref)
	case exists("origin/" + ref):
		return "", fmt.Errorf("there is no %s here; use --base origin/%[1]s", ref)
	}
	return "", fmt.Errorf("there is no commit %s here; check the name, or run: git fetch %s", ref, r.fetchArguments(ctx, ref, false))
}

// commitOf gives "" if there is no such commit.
func (r repository) commitOf(ctx context.Context, ref string) string {
	commit, _ := r.git(ctx, "rev-parse", "--verify", "--end-of-options", ref+"^{commit}")
	return commit
}

// fetchArguments gives what git fetch needs to make ref known, since a CI clone follows one branch only.
func (r repository) fetchArguments(ctx context.Context, ref string, known bool) string {
	name := ref[:strings.IndexAny(ref+"~", "~^")]
	if strings.ContainsFunc(name, func(c rune) bool { return c <= ' ' || strings.ContainsRune("$`'\";&|<>(){}!#\\*?", c) }) {
		return "--all"
	}
	remotes, _ := r.git(ctx, "remote")
	for remote := range strings.FieldsSeq(remotes) {
		if branch, found := strings.CutPrefix(strings.TrimPrefix(name, "refs/remotes/"), remote+"/"); found {
			return fmt.Sprintf("%s +refs/heads/%s:refs/remotes/%[1]s/%[2]s", remote, branch)
		}
	}
	switch {
	case known || name == "HEAD":
		return "origin"
	case len(name) >= 40 && strings.Trim(name, "0123456789abcdef") == "":
		return "origin " + name
	}
	return "origin " + name + ":" + name
}

// A blob is a file or a link that git knows. The id of one in the working tree is empty if it has changed.
type blob struct {
	id   string
	mode fs.FileMode
}

// blobOf reads git's mode and object id. It gives false for no file, and for a submodule.
func blobOf(mode, id string) (blob, bool) {
	if mode == "120000" {
		return blob{id, fs.ModeSymlink}, true
	}
	return blob{id: id}, strings.HasPrefix(mode, "100")
}

// tracked lists the files and links in the index. With [repository.touched] that tells
// what a commit holds, several times faster than reading its trees.
func (r repository) tracked(ctx context.Context) (map[string]blob, error) {
	out, err := r.git(ctx, "ls-files", "-z", "--stage")
	files := make(map[string]blob, strings.Count(out, "\x00"))
	for _, record := range records(out) {
		head, name, _ := strings.Cut(record, "\t") // MODE ID STAGE
		if b, isFile := blobOf(head[:6], head[7:len(head)-2]); isFile {
			files[name] = b
		}
	}
	return files, err
}

// filesAt lists the files and links of a commit.
func (r repository) filesAt(ctx context.Context, commit string) (map[string]blob, error) {
	out, err := r.git(ctx, "ls-tree", "-r", "-z", commit)
	files := map[string]blob{}
	for _, record := range records(out) {
		head, name, _ := strings.Cut(record, "\t")
		fields := strings.Fields(head) // MODE TYPE ID
		if b, isFile := blobOf(fields[0], fields[2]); isFile {
			files[name] = b
		}
	}
	return files, err
}

// filters lists the settings to switch off while git looks at files. It may pass one through
// a filter that the tree's own .gitattributes picks, and that may run a script of the tree.
func (r repository) filters(ctx context.Context) []string {
	keys, _ := r.git(ctx, "config", "-z", "--name-only", "--get-regexp", `^filter\..*\.(clean|process|required)$`)
	return records(keys)
}

// touched gives what a commit has, or nil, at each name where the index or the working tree may differ from it,
// and the submodules that are new or at another commit.
func (r repository) touched(ctx context.Context, commit string, filters []string) (had map[string]*blob, submodules []string, err error) {
	cmd := r.command(ctx, "diff-index", "-z", "--raw", "--no-abbrev", "--no-renames", "--ignore-submodules=dirty", commit, "--")
	if len(filters) > 0 {
		cmd.Env = append(os.Environ(), "OPENCLAW_PLUGINS_EMPTY=")
	}
	for _, key := range filters {
		cmd.Args = append([]string{"git", "--config-env=" + key + "=OPENCLAW_PLUGINS_EMPTY"}, cmd.Args[1:]...)
	}
	out, err := output(cmd)
	had = map[string]*blob{}
	for record := range slices.Chunk(records(out), 2) { // ":OLDMODE MODE OLDID ID STATUS", then the name
		fields := strings.Fields(record[0][1:])
		if fields[1] == "160000" {
			submodules = append(submodules, record[1])
		}
		if b, isFile := blobOf(fields[0], fields[2]); isFile {
			had[record[1]] = &b
		} else if had[record[1]] == nil {
			had[record[1]] = nil
		}
	}
	return had, submodules, err
}

func (r repository) untracked(ctx context.Context) ([]string, error) {
	out, err := r.git(ctx, "ls-files", "-z", "--others", "--exclude-standard")
	return records(out), err
}

func records(out string) []string {
	return strings.FieldsFunc(out, func(c rune) bool { return c == 0 })
}

// A blobReader reads blobs from one git process.
type blobReader struct {
	mu       sync.Mutex
	process  *exec.Cmd
	requests io.WriteCloser
	answers  *bufio.Reader
	// err is the first failure of git, after which no result can be trusted.
	err error
}

func (r repository) blobs(ctx context.Context) (*blobReader, error) {
	b := &blobReader{process: r.command(ctx, "cat-file", "--batch")}
	requests, inErr := b.process.StdinPipe()
	answers, outErr := b.process.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return nil, err
	}
	b.requests, b.answers = requests, bufio.NewReader(answers)
	return b, b.process.Start()
}

func (b *blobReader) read(id string) ([]byte, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.err != nil {
		return nil, b.err
	}
	_, _ = fmt.Fprintln(b.requests, id)
	header, _ := b.answers.ReadString('\n')
	size := 0
	_, err := fmt.Sscanf(header, id+" blob %d\n", &size)
	if err == nil && size > maxFile {
		if _, err = b.answers.Discard(size + 1); err == nil {
			return nil, errTooLarge
		}
	}
	if err == nil {
		data := make([]byte, size+1)
		if _, err = io.ReadFull(b.answers, data); err == nil {
			return data[:size], nil
		}
	}
	b.err = fmt.Errorf("git cannot read the object %s of the base; run: git fsck", id)
	return nil, b.err
}

// close ends the process, and reports whether every blob could be read.
func (b *blobReader) close() error {
	_ = b.requests.Close()
	_ = b.process.Wait()
	return b.err
}
