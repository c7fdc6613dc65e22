package tcmock_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/tcdispatch/tcdispatch/tcmock"
)

func TestCreateRequests(t *testing.T) {
	t.Parallel()
	s, c := start(t, tcmock.Options{})
	r := c.call(opCreate, `{"inputs":[{"providerName":"A","serviceName":"one","priority":3,"startTime":"12/31/2030 23:59"},
		{"providerName":"A","serviceName":"bad","primaryObjects":["gone"]},
		{"providerName":"A","serviceName":"bad","startTime":"2030-12-31"},
		{"providerName":"A","serviceName":"two","keyValueArgs":[{"key":"dpi","value":"300"}]}]}`)
	assert.True(t, s.Request(r.at("requestsCreated.0.uid")).Start.Equal(time.Date(2030, 12, 31, 23, 59, 0, 0, time.Local)))
	assert.Equal(t, map[string]string{"dpi": "300"}, s.Request(r.at("requestsCreated.1.uid")).Args)
	assert.Equal(t, []string{"1", "515024", "2", "213001"}, []string{
		r.at("ServiceData.partialErrors.0.clientIndex"), r.code(),
		r.at("ServiceData.partialErrors.1.clientIndex"), r.at("ServiceData.partialErrors.1.errorValues.0.code"),
	})

	item, d := s.AddSource("Text", "a.txt", "a")
	for _, twice := range []string{`"keyValueArgs":[{"key":"k"},{"key":"k"}]`, fmt.Sprintf(`"dataFiles":[{"key":"k","file":%q},{"key":"k","file":%[1]q}]`, d.Files[0].UID)} {
		assert.Equal(t, "213007", c.call(opCreate, `{"inputs":[{"providerName":"A","serviceName":"x",%s}]}`, twice).code())
	}
	r = c.ok(opCreate, `{"inputs":[{"providerName":"A","serviceName":"x","primaryObjects":["",%q,""],"secondaryObjects":["",%q]}]}`, d.UID, item.UID)
	paired := s.Request(r.at("requestsCreated.0.uid"))
	assert.Equal(t, [][]string{{"", d.UID}, {"", item.UID}}, [][]string{paired.Primary, paired.Secondary})
	s.Delete(paired.UID)

	s.SetSwitches(tcmock.Switches{FailWholeCall: true, StringLimits: true})
	r = c.call(opCreate, `{"inputs":[{"providerName":"A","serviceName":"x"},{"providerName":"A","serviceName":"x","keyValueArgs":[{"key":"k","value":%q}]},
		{"providerName":"A","serviceName":"x"}]}`, strings.Repeat("v", 256))
	assert.Contains(t, r.body, "ServiceException")
	assert.Equal(t, "515035", r.code())
	assert.Len(t, s.Requests(), 3, "the input before the bad one took effect")
}

func TestOneClaimWins(t *testing.T) {
	t.Parallel()
	s, c := start(t, tcmock.Options{})
	uid := newRequest(s).UID
	var wins atomic.Int32
	var racers sync.WaitGroup
	for i := range 8 {
		racer := connect(t, s).as("dcproxy", fmt.Sprint(i))
		racers.Go(func() {
			if r, _ := racer.claim(uid, fmt.Sprint(i)); r.at("outputObjects.0.wasRequestUpdated") == "true" {
				wins.Add(1)
				assert.Equal(t, fmt.Sprint(i), s.Request(uid).Args["token"])
			}
		})
	}
	racers.Wait()
	assert.EqualValues(t, 1, wins.Load())
	c.ok(opUpdate, `{"inputs":[{"requestToUpdate":%q,"currentState":"PREPARING","nextState":"PREPARING","keyValueArgs":[{"key":"token","value":"t"},{"key":"k","value":"v"}]}]}`, uid)
	assert.Equal(t, []string{"INITIAL", "PREPARING"}, s.Property(uid, "historyStates"))
	assert.Equal(t, []string{"t", "v"}, s.Property(uid, "argumentData"))
}

func TestLostClaimSwitches(t *testing.T) {
	t.Parallel()
	s, c := start(t, tcmock.Options{})
	uid := newRequest(s).UID
	s.UpdateRequest(uid, "INITIAL", "CANCELLED", nil)
	lose := func(switches tcmock.Switches) reply {
		s.SetSwitches(switches)
		r, err := c.claim(uid, "loser")
		require.NoError(t, err)
		return r
	}
	assert.Equal(t, "false", lose(tcmock.Switches{}).at("outputObjects.0.wasRequestUpdated"))
	assert.Equal(t, "213008", lose(tcmock.Switches{LostClaim: tcmock.LostAsPartialError, SvcData: true}).at("svcData.partialErrors.0.errorValues.0.code"))
	assert.Equal(t, "213008", lose(tcmock.Switches{LostClaim: tcmock.LostAsException}).at("messages.0.code"))
	assert.Equal(t, "[]", lose(tcmock.Switches{LostClaim: tcmock.LostAsMissingOutput}).at("outputObjects"))
	assert.JSONEq(t, `{".QName":"http://teamcenter.com/Schemas/Internal/Core/2008-06/DispatcherManagement.UpdateDispatcherRequestResponse","ServiceData":{}}`,
		lose(tcmock.Switches{LostClaim: tcmock.LostAsMissingOutput, OmitEmptyArrays: true}).body)
	assert.Empty(t, s.Request(uid).Args)
	lose(tcmock.Switches{LoserWritesArguments: true})
	assert.Equal(t, "loser", s.Request(uid).Args["token"])
	assert.Equal(t, "CANCELLED", s.Request(uid).State)
}

func (c *client) query(input string) (uids []string) {
	var found []tcmock.Ref
	require.NoError(c.t, json.Unmarshal([]byte(c.ok(opQuery, `{"inputs":[%s]}`, input).at("outputObjects.0.queriedRequests")), &found))
	for _, ref := range found {
		uids = append(uids, ref.UID)
	}
	return uids
}

func TestQuerySwitchesAndDates(t *testing.T) {
	t.Parallel()
	s, c := start(t, tcmock.Options{})
	var uids []string
	for range 30 {
		uids = append(uids, newRequest(s).UID)
	}
	future := s.CreateRequest(tcmock.Request{Provider: "ACME", Service: "topdf", Start: time.Now().Add(time.Hour)})
	assert.Empty(t, c.query(`{}`))
	assert.Empty(t, c.query(`{"modifiedDate":"2001-01-01T00:00:00+00:00"}`))
	assert.Len(t, c.query(`{"modifiedDate":"2999-01-01T00:00:00+00:00"}`), 31)
	assert.Equal(t, []string{future.UID}, c.query(`{"taskID":["`+future.TaskID+`"]}`))
	assert.Equal(t, "{}", c.ok(opQuery, `{"inputs":[{"states":["INITIAL"],"unLoaded":true}]}`).at("ServiceData"))
	s.SetSwitches(tcmock.Switches{ShuffleQueries: true, HideFutureRequests: true})
	shuffled := c.query(`{"states":["INITIAL"]}`)
	assert.ElementsMatch(t, uids, shuffled)
	assert.NotEqual(t, uids, shuffled)
}

// Whichever index a query uses, it must find what a scan finds.
func TestQueryAgreesWithAScan(t *testing.T) {
	t.Parallel()
	s, c := start(t, tcmock.Options{})
	names, items := []string{"a", "b", "c"}, []string{s.AddItem("").UID, s.AddItem("").UID, s.AddItem("").UID}
	name := rapid.SampledFrom(names)
	some := func(t *rapid.T, from []string) []string {
		return rapid.SliceOfN(rapid.SampledFrom(from), 0, 2).Draw(t, "some")
	}
	allows := func(wanted []string, values ...string) bool {
		return len(wanted) == 0 || slices.ContainsFunc(values, func(v string) bool { return slices.Contains(wanted, v) })
	}
	var all []tcmock.Request
	rapid.Check(t, func(t *rapid.T) {
		all = append(all, s.CreateRequest(tcmock.Request{Provider: name.Draw(t, "provider"), Service: name.Draw(t, "service"), Type: name.Draw(t, "type"), Primary: some(t, items)}))
		tasks := []string{all[len(all)-1].TaskID, all[0].TaskID}
		if i := rapid.IntRange(0, len(all)-1).Draw(t, "victim"); rapid.IntRange(0, 3).Draw(t, "fate") == 0 {
			s.Delete(all[i].UID)
			all = slices.Delete(all, i, i+1)
		} else {
			all[i].State = name.Draw(t, "state")
			s.UpdateRequest(all[i].UID, "", all[i].State, nil)
		}
		q := map[string][]string{"providers": append(some(t, names), "a"), "services": some(t, names), "states": some(t, names), "type": some(t, names), "primaryObjects": some(t, items), "taskID": some(t, tasks)}
		var want []string
		for _, r := range all {
			if allows(q["taskID"], r.TaskID) && allows(q["providers"], r.Provider) && allows(q["services"], r.Service) && allows(q["states"], r.State) && allows(q["type"], r.Type) && allows(q["primaryObjects"], r.Primary...) {
				want = append(want, r.UID)
			}
		}
		input, _ := json.Marshal(q)
		require.Equal(t, want, c.query(string(input)))
	})
}

func TestDataFiles(t *testing.T) {
	t.Parallel()
	s, c := start(t, tcmock.Options{})
	uid := newRequest(s).UID
	for _, content := range []string{"first", "second"} {
		ticket := c.ok("Internal-Core-2008-06-FileManagement/getRegularFileTicketsForUpload", `{"inputs":[{"regularFileInfos":[{"fileName":"log","isText":true}]}]}`).at("writeTickets.log")
		c.upload(ticket, content)
		file := c.ok("Internal-Core-2008-06-FileManagement/commitRegularFiles", `{"inputs":[{"fileName":"log","fileTicket":%q}]}`, ticket).at("files.log")
		c.ok(opUpdate, `{"inputs":[{"requestToUpdate":%q,"dataFiles":[{"key":"k","file":%s}]}]}`, uid, file)
	}
	log := s.Request(uid).DataFiles["k"]
	assert.Equal(t, "second", log.Content)
	assert.Equal(t, []string{"1"}, s.Property(log.UID, "text_flag"))
	assert.Equal(t, uid, c.ok("Core-2006-03-DataManagement/deleteObjects", `{"objects":[%q]}`, uid).at("deleted.0"))
	assert.Zero(t, s.Request(uid))
	assert.NoFileExists(t, log.Path)
}
