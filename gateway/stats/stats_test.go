package stats

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tcdispatch/tcdispatch/gateway/history"
	"github.com/tcdispatch/tcdispatch/gateway/request"
)

// The lines are in the two forms of Dispatcher's own client, with Windows line ends.
const dispatchers = "" +
	"2026-03-02 09:31:01,118 INFO - 2026-03-02 09:31:01 - U1,PREPARING,SIEMENS,tojt,2,alice,dba,dcproxy,2026-03-02 09:31:01,1,A,0,2,INITIAL,2026-03-02 09:30:01,PREPARING,2026-03-02 09:31:01\r\n" +
	"2026-03-02 09:31:25,118 INFO - 2026-03-02 09:31:25 - U1,COMPLETE,SIEMENS,tojt,2,alice,dba,dcproxy,2026-03-02 09:31:25,1,A,0,6,INITIAL,2026-03-02 09:30:01,PREPARING,2026-03-02 09:31:01," +
	"SCHEDULING,2026-03-02 09:31:02,TRANSLATING,2026-03-02 09:31:03,LOADING,2026-03-02 09:31:23,COMPLETE,2026-03-02 09:31:25\r\n" +
	"a stack trace\r\n" +
	"2026-03-02 10:00:00,000 INFO - 2026-03-02 10:00:00 - U1,DELETE,SIEMENS,tojt,2,alice,dba,dcproxy,2026-03-02 10:00:00,1,A,0,2,COMPLETE,2026-03-02 09:31:25,DELETE,2026-03-02 10:00:00\r\n" +
	"2026/03/03-08:00:10.118 UTC - INFO  - - 0811975DB - - - U2,TERMINAL,SIEMENS,tojt,2,bob,dba,dcproxy,2026-03-03 09:00:10,0,0,5,INITIAL,2026-03-01 09:00:00,TERMINAL,2026-03-01 09:00:09," +
	"INITIAL,2026-03-03 09:00:00,PREPARING,2026-03-03 09:00:04,TERMINAL,2026-03-03 09:00:10\r\n" +
	"2026-03-03 11:00:00,000 INFO - 2026-03-03 11:00:00 - U3,NO_TRANS,ACME,upper,2,bob,dba,dcproxy,2026-03-03 11:00:00,0,0,2,INITIAL,2026-03-03 10:59:58,PREPARING,2026-03-03 10:59:59\r\n" +
	"2026-03-03 12:00:00,000 INFO - 2026-03-03 12:00:00 - U4,CANCELLED,ACME,upper,2,bob,dba,dcproxy,2026-03-03 12:00:00,0,0,2,INITIAL,2026-03-01 10:00:00,CANCELLED,2026-03-03 12:00:00\r\n"

func TestDispatchersOwnHistoryIsSummed(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.Mkdir(filepath.Join(dir, "Dispatcher"), 0o750))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "Dispatcher", "History_DispatcherClient.log"), []byte(dispatchers), 0o600))
	report, err := Sum(history.Read(dir, time.Time{}), func(history.Entry) bool { return true }, Groupings["service"])
	require.NoError(t, err)

	require.Len(t, report.Groups, 2)
	upper, tojt := report.Groups[0], report.Groups[1]
	assert.Equal(t, map[request.State]int{request.Complete: 1, request.Terminal: 1}, tojt.States, "a deletion is no second end")
	assert.Equal(t, []float64{0.5, 10, 84}, []float64{tojt.FailureRate, tojt.Median, tojt.P95}, "a resubmit starts the clock again")
	assert.Equal(t, map[request.State]float64{"INITIAL": 32, "PREPARING": 3.5, "SCHEDULED": 0.5, "TRANSLATING": 10, "LOADING": 1}, tojt.Mean)
	assert.Equal(t, []float64{0, 2}, []float64{upper.FailureRate, upper.P95}, "a cancelled request is not timed")
	assert.Equal(t, []int{4, 2, 1, 1}, []int{report.Total.Requests, report.Total.Succeeded, report.Total.Failed, report.Total.Other})
}
