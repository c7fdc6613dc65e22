# One partition suits one worker. Eager starts and activities are on by default.
matching.numTaskqueueReadPartitions: [{value: 1}]
matching.numTaskqueueWritePartitions: [{value: 1}]
