package main

import (
	"encoding/json"
	"fmt"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/tcdispatch/tcdispatch/plugins/mask"
)

// table prints aligned columns. A cell stays one harmless line, whatever a Teamcenter user put in it.
type table struct{ w *tabwriter.Writer }

func (t *table) row(cells ...any) {
	texts := make([]string, len(cells))
	for i, cell := range cells {
		if at, ok := cell.(time.Time); ok {
			cell = at.Local().Format(time.DateTime)
		}
		texts[i] = strings.ReplaceAll(mask.Line(fmt.Sprint(cell)), "\t", " ")
	}
	fmt.Fprintln(t.w, strings.TrimRight(strings.Join(texts, "\t"), "\t"))
}

// line prints a sentence, which is as harmless as a cell.
func (t *table) line(format string, args ...any) { t.row(fmt.Sprintf(format, args...)) }

// section starts another table, with its heading.
func (t *table) section(heading ...any) {
	fmt.Fprintln(t.w)
	t.row(heading...)
}

// withJSON adds --json to commands that print data.
func withJSON(commands ...*cobra.Command) []*cobra.Command {
	for _, cmd := range commands {
		cmd.Flags().Bool("json", false, "print JSON")
	}
	return commands
}

func wantsJSON(cmd *cobra.Command) bool {
	on, _ := cmd.Flags().GetBool("json") // false for a command without the flag
	return on
}

// output prints a command's data: value as JSON, or else what text writes.
func output[T any](cmd *cobra.Command, value T, text func(*table)) error {
	if wantsJSON(cmd) {
		return printJSON(cmd, value)
	}
	t := table{tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)}
	text(&t)
	return t.w.Flush()
}

// outputEach prints a paragraph for each request. The JSON is a list, unless one task id was asked for.
func outputEach[T any](cmd *cobra.Command, values []T, text func(*table, T)) error {
	if wantsJSON(cmd) && cmd.Flags().NArg() == 1 && len(values) == 1 {
		return printJSON(cmd, values[0])
	}
	return output(cmd, values, func(t *table) {
		for i, value := range values {
			if i > 0 {
				t.row()
			}
			text(t, value)
		}
	})
}

func printJSON[T any](cmd *cobra.Command, value T) error {
	enc := json.NewEncoder(cmd.OutOrStdout())
	enc.SetIndent("", "  ")
	enc.SetEscapeHTML(false)
	return enc.Encode(value)
}

// note says on standard error what is no part of the data.
func note(cmd *cobra.Command, format string, args ...any) {
	cmd.PrintErrln(mask.Line(fmt.Sprintf(format, args...)))
}

// harmless masks an error's secrets, and escapes the control codes that a server's or a user's text may have brought.
func harmless(err error) string {
	lines := strings.Split(err.Error(), "\n")
	for i, line := range lines {
		lines[i] = mask.Line(line)
	}
	return strings.Join(lines, "\n")
}
