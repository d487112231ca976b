package diag

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"strings"
)

// A gitlabIssue is one entry of GitLab's code quality report.
type gitlabIssue struct {
	Description string `json:"description"`
	CheckName   string `json:"check_name"`
	Fingerprint string `json:"fingerprint"`
	Severity    string `json:"severity"`
	Location    struct {
		Path  string `json:"path"`
		Lines struct {
			Begin int `json:"begin"`
		} `json:"lines"`
	} `json:"location"`
}

func (r Report) gitlab() []gitlabIssue {
	issues, seen := []gitlabIssue{}, map[string]int{}
	for _, d := range r.Findings {
		// GitLab shows one issue for each fingerprint, and follows it from run to run, so it holds no line.
		identity := fmt.Sprintf("%q", []string{d.File, d.Rule, d.sentence()})
		seen[identity]++
		issue := gitlabIssue{
			// The report does not say whether a description is read as HTML.
			Description: strings.ReplaceAll(d.paragraph(), "<", `\x3c`),
			CheckName:   d.Rule,
			Fingerprint: fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, identity, seen[identity]))),
			Severity:    groups[d.group()].gitlabSeverity,
		}
		if d.Severity == Error {
			issue.Severity = groups[errorGroup].gitlabSeverity
		}
		issue.Location.Path, issue.Location.Lines.Begin = filepath.ToSlash(d.File), max(d.Line, 1)
		issues = append(issues, issue)
	}
	return issues
}
