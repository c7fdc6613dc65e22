package trust

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tcdispatch/tcdispatch/gateway/config"
	"github.com/tcdispatch/tcdispatch/gateway/queue"
)

// Joined is what Join did.
type Joined struct {
	Member
	// Added is the lines that were added to SettingsFile.
	SettingsFile string   `json:"settingsFile"`
	Added        []string `json:"added"`
}

// Join makes root a member of the installation that wrote the invitation. It replaces
// an earlier credential for the same part, and no key that the root's settings have.
func Join(root, invitationFile string) (Joined, error) {
	const remedy = "it must be a file that `tcdispatch invite` wrote, unchanged"
	letter, err := readFile[invitation](invitationFile, remedy)
	if err != nil {
		return Joined{}, err
	}
	id, err := letter.identity()
	if err != nil {
		return Joined{}, damaged(invitationFile, remedy)
	}
	if err := checkNewcomer(root, id); err != nil {
		return Joined{}, err
	}
	joined := Joined{Member: id.Member}
	if joined.SettingsFile, joined.Added, err = addSettings(root, id.Part, letter.Settings); err != nil {
		return Joined{}, err
	}
	return joined, writeFile(credentialFile(root, id.Part), letter.credential)
}

func checkNewcomer(root string, id *Identity) error {
	if err := CheckOwner(root); err != nil {
		return err
	}
	if a, err := readAuthority(root); err == nil && a.Installation == id.Installation {
		return errors.New("this root wrote the invitation, and its own parts need none: join on the other machine, or give another --root")
	}
	for _, part := range Parts(root) {
		if other, err := openJoined(root, part); err == nil && part != id.Part && other.Installation != id.Installation {
			return fmt.Errorf("this root's %s belongs to another installation: use another root, or delete %s", part, credentialFile(root, part))
		}
	}
	return nil
}

var escapeProperty = strings.NewReplacer(`\`, `\\`, "\n", `\n`, "\r", `\r`, " ", `\ `, "=", `\=`)

func addSettings(root string, part queue.Part, keys map[string]string) (file string, added []string, err error) {
	// Faults in the settings are for `run` and `doctor` to name: a newcomer's are often not written yet.
	var where func(key string) config.Place
	switch part {
	case queue.Client:
		settings, _ := config.LoadClient(root)
		where = settings.Where
	case queue.Module:
		settings, _ := config.LoadModule(root)
		where = settings.Where
	default:
		settings, _ := config.LoadScheduler(root)
		where = settings.Where
	}
	file = filepath.Join(root, settingsFiles[part])
	for _, key := range slices.Sorted(maps.Keys(keys)) {
		if where(key).Line == 0 {
			added = append(added, strings.ReplaceAll(escapeProperty.Replace(key), ":", `\:`)+"="+escapeProperty.Replace(keys[key]))
		}
	}
	if len(added) == 0 {
		return file, nil, nil
	}
	return file, added, appendLines(file, append([]string{"", "", "# Added by tcdispatch join."}, added...))
}

func appendLines(path string, lines []string) error {
	old, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		lines, err = lines[2:], os.MkdirAll(filepath.Dir(path), 0o755)
	}
	if err != nil {
		return err
	}
	if slices.Contains(old, 0) {
		return fmt.Errorf("%s is not UTF-8 text, so nothing can be added to it: save it as UTF-8, and join again", path)
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return err
	}
	_, err = file.WriteString(strings.Join(lines, "\n") + "\n")
	return errors.Join(err, file.Close())
}
