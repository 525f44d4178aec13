"""A real one-node SLURM on loopback, from Debian's slurmctld, slurmd, slurm-client and munge."""

import getpass
import os
import socket
import subprocess
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

from tests.support import environment, wait_for

MAX_ARRAY_SIZE = 3

_CONFIG = """
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
SlurmUser={user}
SlurmdUser={user}
AuthInfo=socket={folder}/munge.socket,cred_expire=5
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=sched_interval=1,batch_sched_delay=0
SlurmdParameters=config_overrides
PreemptType=preempt/partition_prio
PreemptMode=REQUEUE
ReturnToService=2
MaxArraySize={max_array_size}
MaxJobCount=60
NodeName=localhost NodeAddr=127.0.0.1 CPUs=2 RealMemory=4000
PartitionName=normal Nodes=localhost Default=YES
PartitionName=cancelling Nodes=localhost PreemptMode=CANCEL GraceTime=2
PartitionName=urgent Nodes=localhost PriorityTier=2 PreemptMode=OFF
"""


class Cluster:
    def __init__(self, folder):
        self.env = environment(SLURM_CONF=str(folder / "slurm.conf"))

    def __call__(self, *command):
        return subprocess.run(command, env=self.env, capture_output=True, text=True, check=False).stdout.strip()

    def drain(self):
        wait_for(lambda: not self("squeue", "--noheader"), 240, 0.5)


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@contextmanager
def running_cluster():
    with tempfile.TemporaryDirectory() as name, ExitStack() as daemons:
        folder, ports = Path(name), (_free_port(), _free_port())
        config = _CONFIG.format(folder=folder, ports=ports, user=getpass.getuser(), max_array_size=MAX_ARRAY_SIZE)
        (folder / "slurm.conf").write_text(config)
        (folder / "munge.key").write_bytes(os.urandom(64))
        (folder / "munge.key").chmod(0o600)
        cluster = Cluster(folder)

        def start(*command):
            daemons.callback((daemon := daemons.enter_context(subprocess.Popen(command, env=cluster.env))).terminate)
            return daemon

        files = {"socket": "munge.socket", "key-file": "munge.key", "pid-file": "munge.pid", "seed-file": "munge.seed"}
        start("munged", "--foreground", "--force", *(f"--{option}={folder / file}" for option, file in files.items()))
        wait_for((folder / "munge.socket").exists, 20)
        start("slurmctld", "-D", "-c")
        start("slurmd", "-D", "-N", "localhost")
        wait_for(lambda: cluster("sinfo", "--noheader", "--partition=normal", "--format=%T") == "idle", 60, 0.5)
        try:
            yield cluster
        finally:
            cluster("scancel", "--me")
            cluster.drain()
