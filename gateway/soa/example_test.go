package soa_test

import (
	"context"
	"fmt"
	"log"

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
