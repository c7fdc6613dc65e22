package client

import (
	"encoding/xml"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/tcdispatch/tcdispatch/plugins"
	"github.com/tcdispatch/tcdispatch/plugins/mask"
)

// taskXML describes a task for people and scripts that look into its folder. Dispatcher's schema is unknown, so this one is ours.
type taskXML struct {
	XMLName  xml.Name `xml:"TranslationTask"`
	TaskID   string   `xml:"taskId,attr"`
	Provider string   `xml:"provider,attr"`
	Service  string   `xml:"service,attr"`
	Runs     []runXML `xml:"Run"`
}

type runXML struct {
	Input   string      `xml:"input,attr,omitempty"`
	Options []optionXML `xml:"Option"`
}

type optionXML struct {
	Key   string `xml:"key,attr"`
	Value string `xml:"value,attr"`
}

func writeTaskXML(dir string, r plugins.Request, plan plugins.Plan) error {
	task := taskXML{TaskID: r.TaskID, Provider: r.Provider, Service: r.Service}
	name := filepath.Base(dir) + ".xml"
	for _, run := range plan.Runs {
		if run.Input == name {
			return nil // an input of that name matters more
		}
		described := runXML{Input: run.Input}
		for _, key := range slices.Sorted(maps.Keys(run.Options)) {
			option := optionXML{key, run.Options[key]}
			if mask.SecretKey(key) {
				option.Value = mask.Hidden
			}
			described.Options = append(described.Options, option)
		}
		task.Runs = append(task.Runs, described)
	}
	text, err := xml.MarshalIndent(task, "", "  ")
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, name), append(text, '\n'), 0o666)
}
