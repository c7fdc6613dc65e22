package trust

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/tcdispatch/tcdispatch/gateway/config"
	"github.com/tcdispatch/tcdispatch/gateway/queue"
	"github.com/tcdispatch/tcdispatch/gateway/request"
)

// Invitee describes a newcomer. Only Part is needed.
type Invitee struct {
	Part queue.Part
	// Name defaults to the part and a number.
	Name     string
	Services []request.Service
	// Addrs is the scheduler's nodes as the newcomer reaches them; by default, as the scheduler's settings give them.
	Addrs []string
}

// invitation is the file that goes to the newcomer. Whoever has it is the member.
type invitation struct {
	credential
	// Settings is the keys that the newcomer's part needs.
	Settings map[string]string `json:"settings"`
}

// Invite writes an invitation to the new file out, and gives the addresses that it names.
// If out holds that very invitation already, by name, it is left as it is: a script may repeat the call.
func Invite(settings *config.Scheduler, who Invitee, out string) (entry Entry, addrs []string, err error) {
	root := settings.Root
	switch _, err := os.Lstat(out); {
	case len(Parts(root)) > 0:
		return entry, nil, errors.New("this root joined another's installation: invite from the root that founded it")
	case err == nil:
		return repeated(root, who, out)
	case !errors.Is(err, fs.ErrNotExist):
		return entry, nil, err
	}
	if err := who.Check(); err != nil {
		return entry, nil, err
	}
	a, err := openAuthority(root)
	if err != nil {
		return entry, nil, err
	}
	if addrs = who.Addrs; len(addrs) == 0 {
		if addrs, err = reachableAddrs(settings); err != nil {
			return entry, nil, err
		}
	}
	// The ledger comes first, so that no credential exists that cannot be revoked.
	var letter invitation
	err = editLedger(root, func(members []Entry) ([]Entry, error) {
		entry = Entry{Member: Member{Name: cmp.Or(who.Name, freeName(members, who.Part)), Part: who.Part, Services: who.Services}}
		if slices.ContainsFunc(members, func(other Entry) bool { return other.Name == entry.Name && !other.Revoked }) {
			return nil, fmt.Errorf("a credential named %s is in force: choose another name, or revoke that one", entry.Name)
		}
		letter.Settings = map[string]string{"Scheduler.URL": strings.Join(addrs, ",")}
		if who.Part == queue.Scheduler {
			if entry.Node, letter.Settings, err = nodeSettings(settings, addrs, members); err != nil {
				return nil, err
			}
		}
		letter.credential, err = a.issue(&entry.Member)
		return append(members, entry), err
	})
	if err != nil {
		return entry, nil, err
	}
	if err := writeFile(out, letter); err != nil {
		_, revokeErr := Revoke(root, entry.Name) // frees the name
		return entry, nil, errors.Join(err, revokeErr)
	}
	return entry, addrs, nil
}

// repeated gives the entry of the invitation in out, if that is in force and is what who asks for.
func repeated(root string, who Invitee, out string) (Entry, []string, error) {
	letter, _ := readFile[invitation](out, "")
	addrs := strings.Split(cmp.Or(letter.Settings["Scheduler.URL"], letter.Settings["Peers"]), ",")
	members, _ := Members(root)
	if id, err := letter.identity(); err == nil && (len(who.Addrs) == 0 || slices.Equal(who.Addrs, addrs)) {
		for _, entry := range members {
			if entry.ID == id.ID && !entry.Revoked && entry.Name == who.Name && entry.Part == who.Part && slices.Equal(entry.Services, who.Services) {
				return entry, addrs, nil
			}
		}
	}
	return Entry{}, nil, fmt.Errorf("%s exists: name a new file", out)
}

// Check names the first fault in who.
func (who Invitee) Check() error {
	switch {
	case rank(who.Part) < 0:
		return fmt.Errorf("%q is not a part: invite a module, a client or a scheduler", who.Part)
	case len(who.Services) > 0 && who.Part != queue.Module:
		return errors.New("only a module's credential can be limited to services")
	case rank(queue.Part(who.Name)) >= 0:
		return fmt.Errorf("the name %q is taken by this root's own part", who.Name)
	}
	for _, addr := range who.Addrs {
		host, port, _ := net.SplitHostPort(addr)
		if _, err := strconv.ParseUint(port, 10, 16); err != nil || host == "" {
			return fmt.Errorf("the address %q must be of the form host:port", addr)
		}
	}
	return CheckName(who.Name)
}

func freeName(members []Entry, part queue.Part) string {
	for n := 1; ; n++ {
		name := fmt.Sprint(part, "-", n)
		if !slices.ContainsFunc(members, func(entry Entry) bool { return entry.Name == name }) {
			return name
		}
	}
}

// reachableAddrs gives the nodes as another machine would name them.
func reachableAddrs(settings *config.Scheduler) (addrs []string, err error) {
	if len(settings.Peers) >= 3 {
		return settings.Peers, nil
	}
	host := settings.Host
	if net.ParseIP(host).IsUnspecified() {
		host, err = os.Hostname()
	}
	return append([]string{net.JoinHostPort(host, strconv.Itoa(settings.Port))}, settings.Peers...), err
}

// nodeSettings gives a new node the first address that is neither the founder's nor taken.
func nodeSettings(founder *config.Scheduler, addrs []string, members []Entry) (node string, keys map[string]string, err error) {
	if len(founder.Peers) == 0 || len(addrs) != 3 {
		return "", nil, fmt.Errorf("a cluster has three nodes: first list them in %s, this one first, as Peers=host1:2001,host2:2001,host3:2001", founder.Where("Peers").File)
	}
	own := max(0, slices.Index(addrs, net.JoinHostPort(founder.Host, strconv.Itoa(founder.Port))))
	for i, addr := range addrs {
		if i == own || slices.ContainsFunc(members, func(entry Entry) bool { return entry.Node == addr && !entry.Revoked }) {
			continue
		}
		host, port, _ := net.SplitHostPort(addr)
		if net.ParseIP(founder.Host).IsUnspecified() {
			host = founder.Host
		}
		keys = map[string]string{"Host": host, "Port": port, "Peers": strings.Join(addrs, ",")}
		for pool, seats := range founder.Licences {
			keys["Licence."+pool] = strconv.Itoa(seats)
		}
		return addr, keys, nil
	}
	return "", nil, errors.New("both other nodes have been invited: to replace one, revoke it first")
}
