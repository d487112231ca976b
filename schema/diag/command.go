package diag

import (
	"runtime"
	"slices"
	"strings"
)

var globalFlags []string

// SetGlobalFlags makes every [Command] repeat the flags, such as --config FILE, that this process was started with.
// Without them a pasted command would act on another config. Call it before any other goroutine starts.
func SetGlobalFlags(flags ...string) { globalFlags = flags }

// Command is the openclaw command with these arguments, ready to paste. Every command in a message comes from here.
func Command(args ...string) string {
	return ShellLine(slices.Concat([]string{"openclaw"}, globalFlags, args)...)
}

// ShellLine joins words so that this system's shells split them the same way, and expand nothing.
func ShellLine(words ...string) string {
	quote := quotePOSIX
	if runtime.GOOS == "windows" {
		quote = quoteWindows
	}
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = quote(word)
	}
	return strings.Join(quoted, " ")
}

// plainCharacters need no quotes in any shell.
const plainCharacters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_@+=:./-"

func quotePOSIX(word string) string {
	if word != "" && strings.Trim(word, plainCharacters+"%,") == "" {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

// quoteWindows uses double quotes, the only kind that both cmd and PowerShell know.
func quoteWindows(word string) string {
	if word != "" && word[0] != '@' && strings.Trim(word, plainCharacters+`\`) == "" {
		return word
	}
	// PowerShell expands $ and ` in double quotes, and takes curly quotes for straight ones. No spelling of such
	// a word suits both shells, so it gets PowerShell's.
	if strings.ContainsAny(word, "$`\"“”„") {
		return "'" + strings.NewReplacer("'", "''", "‘", "‘‘", "’", "’’", "‚", "‚‚", "‛", "‛‛").Replace(word) + "'"
	}
	// A backslash before the closing quote would escape it.
	backslashes := word[len(strings.TrimRight(word, `\`)):]
	return `"` + word + backslashes + `"`
}
