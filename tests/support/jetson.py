"""The files of a Jetson, under a folder."""

POWER_MODES = """
# < POWER_MODEL ID=id_num NAME=mode_name >
< POWER_MODEL ID=0 NAME=15W >
CPU_ONLINE CORE_0 1
CPU_ONLINE CORE_8 0
< POWER_MODEL ID=1 NAME=25W >
CPU_ONLINE CORE_0 1
CPU_ONLINE CORE_8 1
< PM_CONFIG DEFAULT=0 >
"""


def write_files(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(str(text))
    return root


def jetson(root, release="R36 (release), REVISION: 4.3", megabytes=7620, celsius=50):
    rail = "sys/bus/i2c/devices/1-0040/hwmon/hwmon3"
    return write_files(
        root,
        {
            "etc/nv_tegra_release": f"# {release}, GCID: 1, BOARD: generic",
            "sys/firmware/devicetree/base/model": "NVIDIA Jetson Orin Nano Developer Kit\0",
            "proc/meminfo": f"MemTotal: {megabytes * 1024} kB",
            "etc/nvpmodel.conf": POWER_MODES,
            "var/lib/nvpmodel/status": "pmode:0000",
            **{
                f"sys/class/thermal/thermal_zone{n}/type": f"{name}-thermal"
                for n, name in enumerate(("CPU", "gpu", "cv0"))
            },
            "sys/class/thermal/thermal_zone0/temp": celsius * 1000,
            "sys/class/thermal/thermal_zone1/temp": -256000,
            **{f"{rail}/in{n}_label": name for n, name in enumerate(("VDD_IN", "VDD_SOC", "NC"), 1)},
            **{
                f"{rail}/{kind}{n}_input": value
                for n in (1, 2, 3)
                for kind, value in (("in", 5000), ("curr", 2000 // n))
            },
        },
    )


def with_cores(root, present, online):
    """As on an Orin, a core that is offline keeps its cpufreq folder, and loses its topology."""
    lists = {"possible": present, "present": present, "online": online}
    files = {name: f"0-{count - 1}\n" for name, count in lists.items()} | {"kernel_max": "255\n"}
    for core in range(present):
        files[f"cpu{core}/cpufreq/cpuinfo_max_freq"] = "2201600\n"
        files[f"cpu{core}/cpufreq/cpuinfo_min_freq"] = "115200\n"
    for core in range(online):
        first = core // 4 * 4
        files[f"cpu{core}/topology/physical_package_id"] = f"{core // 4}\n"
        files[f"cpu{core}/topology/core_siblings_list"] = f"{first}-{first + 3}\n"
        files[f"cpu{core}/topology/cluster_cpus_list"] = f"{first}-{first + 3}\n"
    write_files(root / "sys/devices/system/cpu", files)
    described = "processor\t: {}\nFeatures\t: fp asimd asimdhp asimddp\nCPU implementer\t: 0x41\nCPU architecture: 8\n"
    described += "CPU variant\t: 0x0\nCPU part\t: 0xd42\nCPU revision\t: 1\n\n"
    return write_files(root, {"proc/cpuinfo": "".join(map(described.format, range(online)))})
