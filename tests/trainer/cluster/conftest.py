from benchmarks.ray_nodes import stay_on_loopback

stay_on_loopback()
