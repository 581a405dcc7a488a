"""What each name in a profile or an explanation means. A test checks that every span in the source is here."""

import re

from wearbuddy.telemetry.memory import BASE, WHOLE_GPU

# The work that every sampled frame needs, in its order. If it is not done in time, frames are dropped.
EVERY_FRAME = {
    "decode": "Decodes the video. In the service, it turns the sampled frame into RGB and passes it on.",
    "convert": "Turns a decoded frame of a file into RGB.",
    "resize": "Scales a frame for the index encoder, and checks whether it has changed.",
    "index encoder": "The model that turns a frame into the vectors by which it is searched for.",
    "gate": "Decides whether a frame is sharp and new enough to be a keyframe.",
    "ring": "Writes a frame's vectors to shared memory.",
    "dbscan": "Clusters the frames of the last few minutes.",
    "jpeg": "Compresses a frame for storing.",
    "store": "Writes a frame and its vectors to disk.",
}
MODULES = EVERY_FRAME | {
    # Models
    "vision tower": "The model that turns a picture into tokens for the language model.",
    "prefill": "The language model reads a keyframe ahead, or reads a prompt and chooses its first words.",
    "generation": "The language model writes the rest of a reply.",
    "text encoder": "The model that turns a phrase into a vector, to search frames with.",
    "close-up": "Runs the index encoder on a part of a frame.",
    "sentence encoder": "The model that gives the meaning of a request or a note as vectors.",
    "detector": "The model that finds boxes around the things in a picture.",
    "detector's names": "Turns the name of a thing into a vector, to match the detector's boxes with.",
    "finding text": "The model that finds lines of writing in a picture.",
    "spelling text": "The model that reads the letters of one line.",
    "voice detector": "Finds the stretches of sound in which someone speaks.",
    "hearing": "Whisper transcribes overheard speech.",
    "speech": "Whisper transcribes a spoken question.",
    # A request
    "parse": "Works out the kind of a request, and the thing, place and time in it.",
    "filter": "Decides which earlier exchange a question follows up, if any.",
    "rephrase": "Rewrites a follow-up so that it stands alone.",
    "cues": "Works out where the wearer was looking or pointing.",
    "retrieval": "Searches the stored frames and summaries for a question.",
    "verify": "Checks that a frame which was found really shows the thing.",
    "notes": "Searches or changes the wearer's notes, and prepares them for search.",
    "bank": "Learns, tracks and recognises what the wearer has taught.",
    "describe": "Describes a picture for a language model that cannot see.",
    "second look": "Asks the small model about the next best picture, when the first gave no answer.",
    "reasoning": "A capable model answers, here or elsewhere.",
    "bridge": "Waits for a host or a server.",
    "rehearsal": "Works through a question that is still being put, to fill the caches.",
    "search": "Searches the memory for the page or for `wearbuddy memory search`.",
    # Idle time
    "summary": "The language model captions keyframes, and sums up each half minute, hour and day.",
    "reading": "Cuts out and puts in order the lines of writing in a frame.",
    "places": "Cuts a stay from the stream, joins it to a known place, and describes it.",
    "finding": "Keeps the detector's boxes for a keyframe.",
    "keeping tokens": "Keeps the vision tower's tokens for a keyframe.",
    "usual words": "Prepares the vectors of words that many questions need.",
    "watches": "Checks new frames and notes against watches and routines.",
    "import": "Indexes a frame of an imported file.",
    "re-indexing": "Indexes old frames again, after the index encoder was changed.",
}
# Rows of the table of memory that are no module.
PARTS = {
    "language models": "Their weights, and llama.cpp's context.",
    "text reader": "The two models that find and spell writing.",
    "KV cache": "The language model's saved states. It grows with use, up to kv_cache_mb.",
    "rings": "Shared memory for the newest vectors, clusters and visual tokens.",
    "frame ring": "Shared memory in which the service passes frames from the camera to the encoders.",
    BASE: "A process's own code and data once it has loaded, without its models.",
    WHOLE_GPU: "All that the GPU holds, for any program. This board does not say how much is ours.",
}
# Rows of an answer's time that are no module.
_OF_AN_ANSWER = {"waiting": "The request waits for its turn.", "other": "Everything else."}


def meaning(name: str) -> str:
    """One sentence on a module, or on a row of memory or of time."""
    return (MODULES | PARTS | _OF_AN_ANSWER).get(
        re.sub(r" \(\w+\)$", "", name), "Added by a plug-in, or by another release."
    )
