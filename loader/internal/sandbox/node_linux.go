//go:build amd64 || arm64

package sandbox

import (
	"bytes"
	"debug/elf"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
)

// nodeData are patterns for what distributions keep outside Node's executable, and for what its
// os.cpus() reads.
var nodeData = []string{
	"/etc/ld.so.cache", "/etc/ld-musl-*.path",
	"/usr/share/icu", "/usr/share/node*/icudata", "/usr/share/zoneinfo-icu", "/etc/timezone",
	// Built-in modules that Debian and Fedora package apart.
	"/usr/share/nodejs/acorn", "/usr/share/nodejs/acorn-walk", "/usr/share/nodejs/cjs-module-lexer",
	"/usr/share/nodejs/minimatch", "/usr/share/nodejs/undici",
	"/usr/lib/node_modules*/cjs-module-lexer", "/usr/lib/node_modules*/undici",
	"/proc/cpuinfo", "/proc/stat", "/sys/devices/system/cpu/online",
}

// allowNode adds what the machine's Node needs to run as the process pid.
func (r *ruleset) allowNode(node *executable, pid int) error {
	// Libraries are found relative to the file itself, not to a link to it.
	path, err := filepath.EvalSymlinks(node.Name())
	if err != nil {
		return err
	}
	loader, err := dynamicLoader(node)
	if err != nil {
		return fmt.Errorf("%s is not Node's own executable: %w", path, err)
	}
	if loader != "" {
		if err := r.allowLibraries(loader, path); err != nil {
			return err
		}
	}
	// process.memoryUsage() reads the last of these.
	for _, pattern := range append(slices.Clip(nodeData), "/proc/"+strconv.Itoa(pid)+"/stat") {
		paths, _ := filepath.Glob(pattern)
		for _, path := range paths {
			_ = r.allowPath(path, rightsRead) // Node runs without any that the host may not read
		}
	}
	condaRoots := filepath.Join(path, "../../ssl/cacert.pem")
	for _, roots := range append(certificatePaths(nodeRoots), condaRoots) {
		r.allowCertificates(roots)
	}
	return nil
}

// dynamicLoader returns the program that loads an ELF executable's libraries, or "" for a static one.
func dynamicLoader(exe io.ReaderAt) (string, error) {
	file, err := elf.NewFile(exe)
	if err != nil {
		return "", err
	}
	for _, segment := range file.Progs {
		if segment.Type == elf.PT_INTERP {
			path, err := io.ReadAll(segment.Open())
			return string(bytes.TrimRight(path, "\x00")), err
		}
	}
	return "", nil
}

// allowLibraries grants the loader and the libraries that it lists for the executable. Only the
// loader knows for certain where it will look, and listing runs none of the executable's code.
func (r *ruleset) allowLibraries(loader, exe string) error {
	list := exec.Command(loader, "--list", exe)
	list.Env = []string{} // the child gets no LD_LIBRARY_PATH either
	listing, err := list.CombinedOutput()
	if err != nil {
		return fmt.Errorf("listing the libraries of %s: %w: %s", exe, err, bytes.TrimSpace(listing))
	}
	for _, match := range regexp.MustCompile(`(?m)^\t(?:\S+ => )?(/.*) \(0x\w+\)$`).FindAllSubmatch(listing, -1) {
		library := string(match[1])
		if err := r.allowPath(library, rightsRead); err != nil {
			return err
		}
		// Before version 2.34, glibc loads its DNS client at the first lookup.
		if filepath.Base(library) == "libc.so.6" {
			_ = r.allowPath(filepath.Join(library, "../libnss_dns.so.2"), rightsRead)
			_ = r.allowPath(filepath.Join(library, "../libresolv.so.2"), rightsRead)
		}
	}
	return r.allowPath(loader, rightsRun)
}
