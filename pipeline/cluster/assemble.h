/* Puts the ranks' shares together in the leader's image. */
#ifndef IMF_PIPELINE_CLUSTER_ASSEMBLE_H
#define IMF_PIPELINE_CLUSTER_ASSEMBLE_H

#include "imform/team.h"
#include "pipeline/cluster/share.h"

/* Every rank calls it, once all have formed their shares. Returns the bytes that it received. */
size_t imf_assemble(const imf_share *share, const imform_team *team);

#endif
