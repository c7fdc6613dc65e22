package soa_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/tcdispatch/tcdispatch/gateway/fms"
	"github.com/tcdispatch/tcdispatch/gateway/soa"
	"github.com/tcdispatch/tcdispatch/tcmock"
)

func Example() {
	mock, err := tcmock.New(tcmock.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer mock.Close()
	if err := mock.Listen("127.0.0.1:0"); err != nil {
		log.Fatal(err)
	}
	_, source := mock.AddSource("Text", "notes.txt", "hello")

	pool, err := soa.NewPool(soa.Config{URL: mock.URL, User: "alice", Password: func() (string, error) { return "alice", nil }})
	if err != nil {
		log.Fatal(err)
	}
	defer pool.Close()

	withFiles := soa.NewPolicy(
		soa.Type{Name: "Dataset", Follow: []string{"ref_list"}},
		soa.Type{Name: "ImanFile", Properties: []string{"original_file_name", "byte_size"}})
	data, err := soa.New(pool).Data.Load(context.Background(), withFiles, source.UID)
	if err != nil {
		log.Fatal(err)
	}
	dataset, err := data.Get(source.UID)
	if err != nil {
		log.Fatal(err)
	}
	for _, file := range data.Follow(dataset, "ref_list") {
		fmt.Println(file.String("original_file_name"), file.Int64("byte_size"))
	}
	// Output: notes.txt 5
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

// logIn starts a mock Teamcenter for the examples below, as in the first.
func logIn(password string) (mock *tcmock.Server, pool *soa.Pool, stop func()) {
	mock = must(tcmock.New(tcmock.Options{}))
	if err := mock.Listen("127.0.0.1:0"); err != nil {
		log.Fatal(err)
	}
	pool = must(soa.NewPool(soa.Config{URL: mock.URL, User: "alice", Password: func() (string, error) { return password, nil }}))
	return mock, pool, func() { pool.Close(); mock.Close() }
}

func ExampleSessionService() {
	_, pool, stop := logIn("alice")
	defer stop()

	info := must(soa.New(pool).Session.Info(context.Background(), soa.NewPolicy(soa.Type{Name: "User", Properties: []string{"user_id"}})))
	fmt.Println(info.User.String("user_id"))
	// Output: alice
}

func ExamplePreferenceService() {
	_, pool, stop := logIn("alice")
	defer stop()

	fmt.Println(must(soa.New(pool).Preferences.Get(context.Background(), "DISPATCHER_CLIENT_INSTALLED", "NO_SUCH_PREFERENCE")))
	// Output: map[DISPATCHER_CLIENT_INSTALLED:[true]]
}

// Each input has its own result, and one that fails does not fail the call.
func ExampleDataService() {
	_, pool, stop := logIn("alice")
	defer stop()
	ctx, tc := context.Background(), soa.New(pool)

	revision := must(tc.Data.CreateItems(ctx, soa.NoProperties, soa.NewItem{Name: "Bracket"}))[0].Revision.Ref
	for _, created := range must(tc.Data.CreateDatasets(ctx, soa.NoProperties,
		soa.NewDataset{Name: "Notes", Type: "Text", Container: revision, Relation: "IMAN_specification"},
		soa.NewDataset{Name: "Model", Type: "NoSuchType", Container: revision, Relation: "IMAN_specification"})) {
		fmt.Println("created:", created.Err == nil)
	}
	withNames := soa.NewPolicy(soa.Type{Name: "Dataset", Properties: []string{"object_name"}})
	for _, related := range must(tc.Data.Secondaries(ctx, withNames, []soa.Ref{revision}))[0].Related {
		fmt.Println(related.Relation, related.String("object_name"))
	}
	// Output:
	// created: true
	// created: false
	// IMAN_specification Notes
}

// A file goes in by ticket, upload and commit, and comes out by ticket and download.
func ExampleFileService() {
	mock, pool, stop := logIn("alice")
	defer stop()
	ctx, tc, files := context.Background(), soa.New(pool), fms.New(pool)
	dataset := soa.Ref(mock.AddDataset("", tcmock.Dataset{Name: "Notes"}).Ref())
	dir := must(os.MkdirTemp("", "example"))
	defer os.RemoveAll(dir)
	in, out := filepath.Join(dir, "in"), filepath.Join(dir, "out")
	fmt.Println("write:", os.WriteFile(in, []byte("hello"), 0o600))

	upload := must(tc.Files.WriteTickets(ctx, soa.Upload{Dataset: dataset, Files: []soa.DatasetFile{{Name: "notes.txt", Reference: "Text"}}}))[0]
	fmt.Println("upload:", files.Upload(ctx, upload.Files[0].Ticket, in))
	data := must(tc.Files.Commit(ctx, soa.NewPolicy(soa.Type{Name: "Dataset", Properties: []string{"ref_list"}}), upload.Upload))
	fmt.Println("commit:", data.Err())

	ticket := must(tc.Files.ReadTickets(ctx, data.Refs(data.Objects[dataset.UID], "ref_list")...))[0]
	fmt.Println("download:", files.Download(ctx, ticket.Ticket, out, 5))
	fmt.Printf("%s\n", must(os.ReadFile(out)))
	// Output:
	// write: <nil>
	// upload: <nil>
	// commit: <nil>
	// download: <nil>
	// hello
}

// An update compares and swaps the state, so of two claims only one wins.
func ExampleDispatcherService() {
	_, pool, stop := logIn("alice")
	defer stop()
	ctx, tc := context.Background(), soa.New(pool)

	must(tc.Dispatcher.Create(ctx, soa.NoProperties, soa.NewRequest{Provider: "ACME", Service: "topdf", Priority: 2}))
	found := must(tc.Dispatcher.Query(ctx, soa.NoProperties, soa.RequestQuery{Services: []string{"topdf"}, States: []string{"INITIAL"}}))
	claim := soa.RequestUpdate{Request: found[0].Requests[0], From: "INITIAL", To: "PREPARING"}
	for range 2 {
		fmt.Println(must(tc.Dispatcher.Update(ctx, soa.NoProperties, claim))[0].Updated)
	}
	// Output:
	// true
	// false
}

func ExampleWorkflowService() {
	mock, pool, stop := logIn("alice")
	defer stop()
	_, source := mock.AddSource("Text", "notes.txt", "hello")

	data := must(soa.New(pool).Workflow.AddStatus(context.Background(), "TCM Released", soa.Ref(source.Ref())))
	fmt.Println(data.Err(), mock.Dataset(source.UID).Statuses)
	// Output: <nil> [TCM Released]
}

func ExampleRawService() {
	mock, pool, stop := logIn("alice")
	defer stop()
	_, source := mock.AddSource("Text", "notes.txt", "hello")

	body := map[string]any{"objects": []soa.Ref{soa.Ref(source.Ref())}, "comment": "", "changeId": ""}
	policy := soa.NewPolicy(soa.Type{Name: "Dataset", Properties: []string{"checked_out"}})
	data := must(soa.New(pool).Raw.Call(context.Background(), "Core-2006-03-Reservation/checkout", policy, body, nil))
	fmt.Println(data.Objects[source.UID].String("checked_out"))
	// Output: Y
}

func ExampleTransient() {
	_, pool, stop := logIn("not her password")
	defer stop()

	_, err := soa.New(pool).Session.Services(context.Background())
	fmt.Println(soa.Transient(err), errors.Is(err, soa.ErrLoginRefused), soa.HasCode(err, 515143))
	// Output: true true true
}
