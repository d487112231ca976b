package diag

import "fmt"

// A group is the findings under one heading. The groups are in the order in which to read them.
type group int

const (
	permissionGroup group = iota
	errorGroup
	breakingGroup
	warningGroup
	additionGroup
	codeGroup
	unfoldedGroup
	cosmeticGroup
)

var groups = [...]struct {
	class                           Class
	heading, colour, gitlabSeverity string
}{
	permissionGroup: {Permission, "Permissions", magenta, "critical"},
	errorGroup:      {"", "Errors", red, "blocker"},
	breakingGroup:   {Breaking, "Breaking changes", red, "major"},
	warningGroup:    {"", "Warnings", yellow, "minor"},
	additionGroup:   {Addition, "Additions", green, "info"},
	codeGroup:       {Code, "Code", blue, "info"},
	unfoldedGroup:   {"", "What models and users are told", yellow, "minor"},
	cosmeticGroup:   {Cosmetic, "", dim, "info"},
}

func (d Diagnostic) group() group {
	if d.Unfolded {
		return unfoldedGroup
	}
	for g := range groups {
		if d.Class != "" && d.Class == groups[g].class && (d.Class != Cosmetic || d.Severity != Error) {
			return group(g)
		}
	}
	if d.Severity == Error {
		return errorGroup
	}
	return warningGroup
}

// Rank is lower for what should be read sooner: permissions, errors, breaking changes, warnings, and then the rest.
func (d Diagnostic) Rank() int { return int(d.group()) }

// A section is the findings about one plugin or, where they are about none, in one file.
type section struct {
	Plugin
	findings List
}

// sections are in the order of their first findings.
func (r Report) sections() (sections []section) {
	versions, index := map[string]Plugin{}, map[Plugin]int{}
	for _, p := range r.Plugins {
		versions[p.ID] = p
	}
	open := func(p Plugin) *section {
		if _, known := index[p]; !known {
			index[p], sections = len(sections), append(sections, section{Plugin: p})
		}
		return &sections[index[p]]
	}
	for _, d := range r.Findings {
		p := versions[d.Plugin]
		if p.ID = d.Plugin; p.ID == "" {
			p.File = d.File
		}
		s := open(p)
		s.findings = append(s.findings, d)
	}
	for _, p := range r.Plugins {
		open(p)
	}
	return sections
}

func (s section) title(arrow Prose) Prose {
	switch {
	case s.ID == "":
		return Sayf("%s", s.File)
	case s.Before == s.After && s.After == "":
		return Sayf("%s", s.ID)
	case s.Before == s.After:
		return Sayf("%s %s", s.ID, s.After)
	case s.Before == "":
		return Sayf("%s %s (new)", s.ID, s.After)
	case s.After == "":
		return Sayf("%s %s (removed)", s.ID, s.Before)
	}
	return Sayf("%s %s %s %s", s.ID, s.Before, arrow, s.After)
}

func cosmeticChanges(n int) string {
	if n == 1 {
		return "1 cosmetic change"
	}
	return fmt.Sprintf("%d cosmetic changes", n)
}
