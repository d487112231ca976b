package loader

import (
	"errors"
	"fmt"
	"strings"
	"syscall"
)

var errFileLimit = errors.New("the host has reached its limit on open files")

// ranOutOfFiles goes by the text, since an error that has passed through a child process keeps nothing else.
func ranOutOfFiles(err error) bool {
	return err != nil && strings.Contains(err.Error(), syscall.EMFILE.Error())
}

// nameFileLimit replaces an error that blames whichever file happened to be opened last.
func nameFileLimit(err error) error {
	if !ranOutOfFiles(err) {
		return err
	}
	return fmt.Errorf("%w%s, of which each running plugin takes about ten; "+
		"raise it with `ulimit -n` or systemd's LimitNOFILE, or disable plugins", errFileLimit, fileLimit())
}
