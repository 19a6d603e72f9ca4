package live

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"daybook/test/helpers/daybooktest"
	"daybook/test/helpers/kafkatest"
	"daybook/test/helpers/seed"
)

// killsPerRestart is how often the broker is killed too. Runs shorter than that use the shared broker.
const killsPerRestart = 34

// TestKills kills Daybook at random moments under writes. DAYBOOK_TEST_KILLS says how often.
func TestKills(t *testing.T) {
	kills, err := strconv.Atoi(cmp.Or(os.Getenv("DAYBOOK_TEST_KILLS"), "10"))
	require.NoError(t, err)
	broker := kafkatest.Shared(t)
	if kills >= killsPerRestart {
		broker = kafkatest.Start(t)
	}
	r := newRig(t, sharedServer(t), broker)
	r.create(t, "a", 2000)
	r.create(t, "b", 50)
	r.ConfigureYAML(t, "lake: {checkpoint_interval: 1s}")

	writing, stop := context.WithCancel(t.Context())
	var writer errgroup.Group
	defer func() { stop(); _ = writer.Wait() }()
	writer.Go(func() error { return r.churn(writing) })

	random := seed.Rand(t)
	for kill := 1; kill <= kills; kill++ {
		run := r.Start(t, "run")
		// The first few kills fall in the start and the first rows; most others while records flow.
		if kill > 2 && kill%5 != 0 {
			r.awaitFlow(t, run)
		}
		if kill%killsPerRestart == killsPerRestart/2 && kills >= killsPerRestart {
			broker.Kill()
			broker.Resume(t)
			r.awaitFlow(t, run)
		}
		time.Sleep(time.Duration(random.Int64N(int64(700 * time.Millisecond)))) // the moment of the kill, not a wait
		if !run.Running() {
			t.Fatalf("Daybook ended by itself:\n%s", run.Log())
		}
		run.Kill()
	}
	stop()
	require.NoError(t, writer.Wait())
	r.Run(t, "sync")
	t.Logf("%d kills; events: %v", kills, r.expectCurrent(t, "a"))
	r.expectCurrent(t, "b")

	// Every update of b adds 1, so any that was lost, repeated or merged with another shows as a gap in a row's counts.
	lastCount := map[int64]int64{}
	for _, record := range broker.Read(t, r.prefix+".b") {
		var event struct{ After item }
		require.NoError(t, json.Unmarshal(record.Value, &event))
		if last, seen := lastCount[event.After.ID]; seen {
			require.Equal(t, last+1, event.After.N, "the change after %d is %s", last, record.Value)
		}
		lastCount[event.After.ID] = event.After.N
	}
}

// awaitFlow waits until a change that is made from now on has been committed to Kafka.
func (r *rig) awaitFlow(t *testing.T, run *daybooktest.Process) {
	t.Helper()
	earlier := r.inMySQL(t, "b")
	run.Await(t, "a new change in Kafka", func() bool {
		items, _ := r.inKafka(t, "b")
		for id, now := range items {
			if now.N > earlier[id].N {
				return true
			}
		}
		return false
	})
}

// churn commits small transactions of every kind of change until ctx ends.
func (r *rig) churn(ctx context.Context) error {
	random := rand.New(rand.NewPCG(3, 4))
	pace := time.NewTicker(10 * time.Millisecond)
	defer pace.Stop()
	for ctx.Err() == nil {
		id := func() int { return 1 + random.IntN(3000) }
		script := fmt.Sprintf("BEGIN; UPDATE `%[1]s`.b SET n = n + 1 WHERE id = %[2]d; "+
			"INSERT INTO `%[1]s`.a VALUES (%[3]d, 0, 'new') ON DUPLICATE KEY UPDATE n = n + 1; DELETE FROM `%[1]s`.a WHERE id = %[4]d; "+
			"UPDATE IGNORE `%[1]s`.a SET id = %[5]d WHERE id = %[6]d; COMMIT", r.database, 1+random.IntN(50), id(), id(), id(), id())
		if _, err := r.server.DB.ExecContext(context.WithoutCancel(ctx), script); err != nil {
			return err
		}
		<-pace.C
	}
	return nil
}
