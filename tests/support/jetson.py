"""The files of a Jetson, under a folder."""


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
            "etc/nvpmodel.conf": "< POWER_MODEL ID=0 NAME=15W >\n< POWER_MODEL ID=1 NAME=25W >",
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
