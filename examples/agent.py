"""What an agent does through the Model Context Protocol: it lists the memory's tools, and asks a question.

make install EXTRAS=mcp
python examples/agent.py "Where is the spare key?"
"""

import asyncio
import os
import sys

from mcp import Client, StdioServerParameters


async def main(question: str) -> None:
    server = StdioServerParameters(command="wearbuddy", args=["mcp"], env=dict(os.environ))
    async with Client(server) as memory:
        print("Tools:", *(tool.name for tool in (await memory.list_tools()).tools))
        reply = await memory.call_tool("ask", {"question": question})
        print(*(part.text for part in reply.content if part.type == "text"))


asyncio.run(main(sys.argv[1]))
