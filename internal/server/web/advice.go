package web

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"sync"
	"time"

	"github.com/pggateway/pggateway/internal/request/tuning"
	"github.com/pggateway/pggateway/internal/server/engine"
)

// patience is how long a page waits for advice to be worked out or applied. Either may take a scan of a large table.
const patience = time.Second

// adviser works out each user's advice apart from the requests, one at a time.
type adviser struct {
	mu   sync.Mutex
	last map[asker][]tuning.Proposal
	// pending has a channel for each whose advice is being worked out. It is closed when that is done.
	pending map[asker]chan struct{}
}

type asker struct{ user, database string }

func newAdviser() adviser {
	return adviser{last: map[asker][]tuning.Proposal{}, pending: map[asker]chan struct{}{}}
}

// recentAdvice returns a user's advice as it is now, or else as it last was.
func (s *site) recentAdvice(viewer engine.Viewer) (_ []tuning.Proposal, isCurrent bool) {
	who := asker{user: viewer.Name, database: viewer.Database}
	select {
	case <-s.startAdvising(who):
		isCurrent = true
	case <-time.After(patience):
	}
	s.adviser.mu.Lock()
	defer s.adviser.mu.Unlock()
	return slices.Clone(s.adviser.last[who]), isCurrent
}

func (s *site) startAdvising(who asker) <-chan struct{} {
	a := &s.adviser
	a.mu.Lock()
	defer a.mu.Unlock()
	if done := a.pending[who]; done != nil {
		return done
	}
	done := make(chan struct{})
	a.pending[who] = done
	s.background.Go(func() {
		defer close(done)
		proposals, err := s.engine.Advice(s.life, who.user, who.database, nil)
		if err != nil && s.life.Err() == nil {
			s.engine.Log().Warn().Err(err).Msg("the advice could not be worked out")
		}
		a.mu.Lock()
		defer a.mu.Unlock()
		a.last[who] = proposals
		delete(a.pending, who)
	})
	return done
}

func (s *site) advice(v visit) {
	proposals, isCurrent := s.recentAdvice(v.Viewer)
	v.show("advice", "Advice", data{"Advice": proposals, "IsLive": !isCurrent && proposals == nil})
}

// digest names a proposal in a form, so that no request carries SQL.
func digest(sql string) string { return fmt.Sprintf("%.16x", sha256.Sum256([]byte(sql))) }

// applyAdvice runs a proposal with the viewer's rights. If that fails or takes long, the list of queries shows it.
func (s *site) applyAdvice(v visit) {
	proposals, _ := s.recentAdvice(v.Viewer)
	at := slices.IndexFunc(proposals, func(p tuning.Proposal) bool { return digest(p.SQL) == v.r.FormValue("proposal") })
	if at < 0 {
		v.tell(http.StatusConflict, "That advice has been followed, or no longer fits the queries.")
		return
	}
	outcome := make(chan error, 1)
	s.background.Go(func() { outcome <- s.engine.RunAs(s.life, v.Viewer, proposals[at].SQL) })
	next := "/"
	select {
	case err := <-outcome:
		if err == nil {
			next = "/advice?database=" + url.QueryEscape(v.Viewer.Database)
		}
	case <-time.After(patience):
	}
	http.Redirect(v.w, v.r, next, http.StatusSeeOther)
}
