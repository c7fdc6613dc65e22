package main

import (
	"encoding/json"
	"fmt"
	"io"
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

// section starts another table, with its heading.
func (t *table) section(heading ...any) {
	fmt.Fprintln(t.w)
	t.row(heading...)
}

// output prints a command's data: value as JSON, or else what text writes.
func output[T any](cmd *cobra.Command, asJSON bool, value T, text func(*table)) error {
	if asJSON {
		return printJSON(cmd.OutOrStdout(), value)
	}
	t := table{tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)}
	text(&t)
	return t.w.Flush()
}

// jsonFlag adds --json to a command that prints data.
func jsonFlag(cmd *cobra.Command) *bool {
	return cmd.Flags().Bool("json", false, "print JSON")
}

func printJSON[T any](w io.Writer, value T) error {
	enc := json.NewEncoder(w)
	enc.SetIndent("", "  ")
	enc.SetEscapeHTML(false)
	return enc.Encode(value)
}

// harmless masks an error's secrets, and escapes the control codes that a server's or a user's text may have brought.
func harmless(err error) string {
	lines := strings.Split(err.Error(), "\n")
	for i, line := range lines {
		lines[i] = mask.Line(line)
	}
	return strings.Join(lines, "\n")
}
