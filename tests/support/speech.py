import subprocess

from support.programs import program


def spoken(path, text):
    subprocess.run([program("espeak-ng"), "-v", "en-us", "-s", "140", "-w", path, text], check=True)
    return path
