package main

import (
	"context"

	"github.com/vocerod/vocerod/actors/cluster"
	"github.com/vocerod/vocerod/transport/operator"
)

// join makes the server a member of its cluster, if it has one.
func (s *server) join(ctx context.Context) (err error) {
	if s.cfg.Cluster == nil {
		return nil
	}
	if s.cluster, err = cluster.Join(ctx, *s.cfg.Cluster, s.secretKey, s.directory, s.localStatus().Answer, s.log); err != nil {
		return err
	}
	s.node, s.belonging = s.cluster.Self(), s.cluster.Belonging()
	return nil
}

func (s *server) localStatus() operator.Local {
	return operator.Local{Node: s.node, Tree: s.runtime.Tree, Tools: s.tools, Timelines: s.runtime.Timelines}
}

func (s *server) status() operator.Source {
	if s.cluster == nil {
		return s.localStatus()
	}
	return operator.Clustered{Local: s.localStatus(), Cluster: s.cluster}
}
