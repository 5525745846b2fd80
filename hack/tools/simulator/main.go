// Simulator is a strict stand-in for vCenter, built around govmomi's simulator. It prints one line
// of JSON when it is ready, and runs until SIGTERM or the end of its standard input.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"io"
	"log"
	"os"
	"os/signal"
	"regexp"
	"syscall"
	"time"

	"capv-ts/hack/tools/simulator/internal/control"
	"capv-ts/hack/tools/simulator/internal/front"
	"capv-ts/hack/tools/simulator/internal/vcenter"
)

type announcement struct {
	front.Certificate
	Server    string            `json:"server"`
	Control   string            `json:"control"`
	Username  string            `json:"username"`
	Password  string            `json:"password"`
	Inventory vcenter.Inventory `json:"inventory"`
}

func main() {
	var options vcenter.Options
	flag.BoolVar(&options.Stock, "stock", false, "behave as govmomi's plain simulator, at its own API version")
	flag.StringVar(&options.APIVersion, "api-version", "8.0.3.0", "the vim25 version to report and to check requests against")
	flag.IntVar(&options.Datacenters, "datacenters", 1, "how many datacenters to create")
	callDelayMs := flag.Uint("call-delay-ms", 0, "how long every request waits")
	guestDelayMs := flag.Uint("guest-delay-ms", 0, "how long a guest takes to boot, and to shut down")
	port := flag.Uint("port", 0, "the port of vCenter on loopback; any free one if 0")
	flag.Parse()
	options.GuestDelay = time.Duration(*guestDelayMs) * time.Millisecond

	if err := run(options, *port, time.Duration(*callDelayMs)*time.Millisecond); err != nil {
		log.Fatal(err)
	}
}

func run(options vcenter.Options, port uint, callDelay time.Duration) error {
	if !regexp.MustCompile(`^\d+(\.\d+){1,3}$`).MatchString(options.APIVersion) {
		return errors.New("-api-version must look like 8.0.3.0")
	}
	if options.Datacenters < 1 {
		return errors.New("-datacenters must be at least 1")
	}
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGINT)
	defer stop()
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin) // an error means the same as the end: the parent is gone
		stop()
	}()

	vc, err := vcenter.New(options)
	if err != nil {
		return err
	}
	defer func() {
		vc.Lock() // for good, so that no task writes a file after the clean-up
		vc.Close()
	}()
	server, err := front.Start(vc, port, callDelay)
	if err != nil {
		return err
	}
	controlAddress, err := control.Start(vc, server)
	if err != nil {
		return err
	}
	err = json.NewEncoder(os.Stdout).Encode(announcement{
		server.Certificate(), server.Address, controlAddress, front.Username, front.InitialPassword, vcenter.InventoryOf("DC0"),
	})
	if err == nil {
		<-ctx.Done()
	}
	return err
}
