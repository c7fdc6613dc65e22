// Package script is the bundled plugin that runs an entry of translator.xml: any program or script.
package script

// Name is the plugin's bundled name.
const Name = "script"

// Command is the part of a translator.xml entry that says what to run, and how to tell that it failed.
type Command struct {
	// Program is TransExecutable: an absolute path, or a bare name to look up in PATH.
	Program string `json:"program,omitempty"`
	// Interpreter is SysExecutable, which comes first on the command line. It may be empty.
	Interpreter string   `json:"interpreter,omitempty"`
	Options     []Option `json:"options,omitempty"`
	// GoodExits is ExclExitVal: the exit codes besides 0 that are no failure.
	GoodExits []int `json:"goodExits,omitempty"`
	// Stdout and Stderr hold the translator's own lists or, where it has none, the global ones.
	Stdout ErrorStrings `json:"stdout,omitzero"`
	Stderr ErrorStrings `json:"stderr,omitzero"`
}

// Option is an Option element, attribute for attribute.
type Option struct {
	Name   string `json:"name,omitempty"`
	String string `json:"string,omitempty"`
	Value  string `json:"value,omitempty"`
	Key    string `json:"key,omitempty"` // optionkey
}

// ErrorStrings fail a run when a line of their stream holds one of Errors and none of Exclusions.
type ErrorStrings struct {
	Errors     []string `json:"errors,omitempty"`
	Exclusions []string `json:"exclusions,omitempty"`
}
