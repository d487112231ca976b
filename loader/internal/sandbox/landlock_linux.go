//go:build amd64 || arm64

package sandbox

import (
	"bytes"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/openclaw-go/openclaw/loader/internal/sandbox/internal/broker"
)

// Landlock rights. Nothing grants making devices, sockets or FIFOs, or running another file.
const (
	rightsRead  = unix.LANDLOCK_ACCESS_FS_READ_FILE | unix.LANDLOCK_ACCESS_FS_READ_DIR
	rightsRun   = unix.LANDLOCK_ACCESS_FS_READ_FILE | unix.LANDLOCK_ACCESS_FS_EXECUTE
	rightsWrite = rightsRead | unix.LANDLOCK_ACCESS_FS_WRITE_FILE | unix.LANDLOCK_ACCESS_FS_TRUNCATE |
		unix.LANDLOCK_ACCESS_FS_MAKE_REG | unix.LANDLOCK_ACCESS_FS_MAKE_DIR | unix.LANDLOCK_ACCESS_FS_MAKE_SYM |
		unix.LANDLOCK_ACCESS_FS_REMOVE_FILE | unix.LANDLOCK_ACCESS_FS_REMOVE_DIR | unix.LANDLOCK_ACCESS_FS_REFER
	// rightsOfFiles are those that mean something on what is not a folder.
	rightsOfFiles = rightsRun | unix.LANDLOCK_ACCESS_FS_WRITE_FILE | unix.LANDLOCK_ACCESS_FS_TRUNCATE
)

// systemPaths lists what every plugin may read: where Go looks for CA roots and time zones, and
// where distributions point the links there.
func systemPaths() []string {
	paths := []string{
		"/etc/ssl/certs", "/etc/ssl/certs/ca-certificates.crt", "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem",
		"/etc/pki/tls/certs/ca-bundle.crt", "/etc/pki/tls/cacert.pem", "/etc/pki/ca-trust/extracted",
		"/usr/share/ca-certificates", "/usr/local/share/ca-certificates",
		"/etc/localtime", "/usr/share/zoneinfo", "/usr/share/lib/zoneinfo", "/usr/lib/locale/TZ", "/etc/zoneinfo",
		"/dev/urandom",
	}
	if zone := strings.TrimPrefix(os.Getenv("TZ"), ":"); filepath.IsAbs(zone) {
		if info, err := os.Stat(zone); err == nil && info.Mode().IsRegular() {
			paths = append(paths, zone)
		}
	}
	return paths
}

// allowRoots grants the certificates in the files and folders that the host's environment names, and
// not the keys and tokens that are often kept beside them. Links are followed, as Go follows them.
func (r *ruleset) allowRoots(granted []string) {
	for _, path := range slices.Concat(certificatePaths("SSL_CERT_FILE"), certificatePaths("SSL_CERT_DIR")) {
		if slices.Contains(granted, path) {
			continue
		}
		entries, err := os.ReadDir(path)
		if err != nil {
			r.allowCertificates(path)
			continue
		}
		_ = r.allowPath(path, unix.LANDLOCK_ACCESS_FS_READ_DIR)
		for _, entry := range entries {
			r.allowCertificates(filepath.Join(path, entry.Name()))
		}
	}
}

// maxBundle is many times the size of any system's bundle of CA roots.
const maxBundle = 16 << 20

// allowCertificates grants a file if it holds certificates and no private key.
func (r *ruleset) allowCertificates(path string) {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > maxBundle {
		return
	}
	file, err := os.Open(path)
	if err != nil {
		return
	}
	defer file.Close()
	text, err := io.ReadAll(file)
	first, _ := pem.Decode(text)
	if err == nil && first != nil && strings.HasSuffix(first.Type, "CERTIFICATE") && !bytes.Contains(text, []byte("PRIVATE KEY-----")) {
		_ = r.allow(file, rightsRead)
	}
}

// ruleset is a Landlock ruleset, which denies all that it governs until a rule allows it.
type ruleset struct {
	*os.File
	governed uint64
	keeper
	// writable are the files and folders with write rights.
	writable []os.FileInfo
}

func newRuleset(abi int) (*ruleset, error) {
	attr := unix.LandlockRulesetAttr{Handled_access_fs: unix.LANDLOCK_ACCESS_FS_MAKE_SYM<<1 - 1}
	if abi >= abiRefer {
		attr.Handled_access_fs |= unix.LANDLOCK_ACCESS_FS_REFER
	}
	if abi >= abiTruncate {
		attr.Handled_access_fs |= unix.LANDLOCK_ACCESS_FS_TRUNCATE
	}
	// The seccomp filter denies the rest as well.
	if abi >= abiTCP {
		attr.Handled_access_net = unix.LANDLOCK_ACCESS_NET_BIND_TCP | unix.LANDLOCK_ACCESS_NET_CONNECT_TCP
	}
	if abi >= abiIoctl {
		attr.Handled_access_fs |= unix.LANDLOCK_ACCESS_FS_IOCTL_DEV
	}
	if abi >= abiScopes {
		attr.Scoped = unix.LANDLOCK_SCOPE_ABSTRACT_UNIX_SOCKET | unix.LANDLOCK_SCOPE_SIGNAL
	}
	create := func() (uintptr, unix.Errno) {
		fd, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&attr)), unsafe.Sizeof(attr), 0)
		return fd, errno
	}
	fd, errno := create()
	if errno == unix.EINVAL && attr.Scoped != 0 {
		// RHEL 9 reports ABI 6 and lacks the signal scope.
		attr.Scoped = 0
		fd, errno = create()
	}
	if errno != 0 {
		return nil, fmt.Errorf("creating a Landlock ruleset: %w", errno)
	}
	return &ruleset{File: os.NewFile(fd, "ruleset"), governed: attr.Handled_access_fs, keeper: newKeeper()}, nil
}

// allowPlugin adds all that a plugin may reach, and returns what each granted path named.
func (r *ruleset) allowPlugin(spec Spec, exe *os.File) (map[string]os.FileInfo, error) {
	if err := r.allow(exe, rightsRun); err != nil {
		return nil, err
	}
	system := systemPaths()
	for _, path := range system {
		_ = r.allowPath(path, rightsRead) // each system has only some of these
	}
	r.allowRoots(system)
	for _, path := range append([]string{os.DevNull}, spec.Own...) {
		if err := r.allowPath(path, rightsWrite); err != nil {
			return nil, err
		}
	}
	granted := map[string]os.FileInfo{}
	for rights, paths := range map[uint64][]string{rightsRead: spec.Read, rightsWrite: spec.Write} {
		for _, path := range paths {
			info, err := r.allowGrant(path, rights)
			if errors.Is(err, unix.ELOOP) {
				return nil, fmt.Errorf("granting %s: the path holds a symbolic link that was not checked", path)
			} else if err != nil && !errors.Is(err, unix.ENOENT) {
				return nil, err
			}
			granted[path] = info
		}
	}
	return granted, nil
}

// allowPath follows links.
func (r *ruleset) allowPath(path string, rights uint64) error {
	file, err := os.OpenFile(path, unix.O_PATH, 0)
	if err != nil {
		return fmt.Errorf("granting %s: %w", path, errors.Unwrap(err))
	}
	defer r.closeOrHold(file)
	return r.allow(file, rights)
}

// allowGrant fails with ELOOP if the path holds a link.
func (r *ruleset) allowGrant(path string, rights uint64) (os.FileInfo, error) {
	file, info, err := broker.OpenWithoutLinks(path, func(os.FileInfo) {})
	if err != nil {
		return nil, fmt.Errorf("granting %s: %w", path, err)
	}
	defer r.closeOrHold(file)
	if info.Mode()&os.ModeSymlink != 0 {
		return nil, unix.ELOOP
	}
	return info, r.allow(file, rights)
}

func (r *ruleset) allow(file *os.File, rights uint64) error {
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if rights == rightsWrite {
		r.writable = append(r.writable, info)
	}
	if !info.IsDir() {
		rights &= rightsOfFiles
	}
	rule := unix.LandlockPathBeneathAttr{Allowed_access: rights & r.governed, Parent_fd: int32(file.Fd())}
	if _, _, errno := unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE, r.Fd(), unix.LANDLOCK_RULE_PATH_BENEATH, uintptr(unsafe.Pointer(&rule)), 0, 0, 0); errno != 0 {
		return fmt.Errorf("granting %s: %w", file.Name(), errno)
	}
	return nil
}
